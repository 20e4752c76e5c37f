// The list of findings, and what each shows when it is opened.
/* global report, html, svg, byId, counted, siteName, processName */
/* exported showFindings */

const PAGE_SIZE = 50;

/** @param {Frame} frame @param {boolean} withSource */
function frameLine(frame, withSource) {
  return html('div', {title: frame.function}, frame.name,
    html('span', {class: frame.own ? 'place' : 'place dim'}, frame.place),
    withSource && frame.source ? html('div', {class: 'source'}, frame.source) : '');
}

/**
 * Runs of frames that are not the user's own are folded.
 * @param {number} id
 */
function stackView(id) {
  const stack = report.stacks[id];
  const frames = stack.frames.map((index) => report.frames[index]);
  const folds = frames.some((frame) => frame.own);
  const view = html('div', {class: 'stack'}, html('div', {}, stack.call || '(not recorded)'));
  for (let start = 0, end = 0; start < frames.length; start = end) {
    for (end = start + 1; folds && !frames[start].own && end < frames.length && !frames[end].own;) ++end;
    const lines = frames.slice(start, end).map((frame) => frameLine(frame, start === stack.main));
    view.append(lines.length === 1 ? lines[0]
      : html('details', {}, html('summary', {class: 'dim'}, `${lines.length} library frames`), ...lines));
  }
  return view;
}

/**
 * The object between its bands. Only the damaged part of each band is to scale.
 * @param {Finding} finding
 */
function damagePicture(finding) {
  const [bandWidth, objectWidth] = [300, 400];
  const picture = svg('svg', {viewBox: '0 0 1004 84', role: 'img', 'aria-label': finding.message, class: 'damage-picture'},
    svg('rect', {class: 'band', x: 2, y: 22, width: 2 * bandWidth + objectWidth, height: 36}),
    svg('rect', {class: 'object', x: 2 + bandWidth, y: 22, width: objectWidth, height: 36}),
    svg('text', {x: 502, y: 44, 'text-anchor': 'middle'}, `${counted(finding.size, 'byte')} that may be written`),
    svg('text', {x: 2, y: 14}, 'guard band'),
    svg('text', {x: 1002, y: 14, 'text-anchor': 'end'}, 'guard band'),
    svg('text', {x: 2 + bandWidth, y: 14}, '0'),
    svg('text', {x: 2 + bandWidth + objectWidth, y: 14, 'text-anchor': 'end'}, String(finding.size - 1)));
  for (const damage of finding.damage) {
    const front = damage.first < 0;
    const near = front ? -damage.last - 1 : damage.first - finding.size;
    const far = front ? -damage.first : damage.last + 1 - finding.size;
    const scale = bandWidth / Math.max(1, Math.min(damage.band, Math.max(32, 2 * far)));
    const width = Math.max(2, (far - near) * scale);
    const x = front ? 2 + bandWidth - near * scale - width : 2 + bandWidth + objectWidth + near * scale;
    const label = `bytes ${damage.first}..${damage.last}${damage.reaches_edge ? ', and perhaps further' : ''}`;
    picture.append(svg('rect', {class: 'damage', x, y: 23, width, height: 34}),
      svg('text', {x: front ? 2 + bandWidth : 2 + bandWidth + objectWidth, y: 76, 'text-anchor': front ? 'end' : 'start'}, label));
  }
  return picture;
}

/** @param {Site} site */
function siteTitle(site) {
  return `${site.role}${site.count > 1 ? ` ${site.count} times` : ''} at${site.note ? ` (${site.note})` : ''}`;
}

/** @param {Finding} finding */
function findingBody(finding) {
  const body = html('div', {class: 'body'}, 
    ...finding.details.map((line) => line.startsWith('| ') ? html('pre', {class: 'source'}, line.slice(2)) : html('p', {}, line)));
  if (finding.hint) body.append(html('p', {class: 'good'}, `Hint: ${finding.hint}`));
  if (report.processes.length > 1 && finding.processes.length > 0) {
    body.append(html('p', {}, `In ${finding.processes.map((i) => processName(report.processes[i])).join(', ')}`));
  }
  if (finding.damage.length > 0) body.append(damagePicture(finding));
  for (const site of finding.sites) body.append(html('h3', {}, siteTitle(site)), stackView(site.stack));
  if (finding.history.length > 0) body.append(html('h3', {}, 'History'));
  for (const site of finding.history) {
    const change = site.role === 'retained' ? `+${site.count} ` : site.role === 'released' ? `\u2212${site.count} ` : '';
    body.append(html('details', {class: 'history'},
      html('summary', {class: site.note ? 'error' : ''}, `${change}${siteTitle(site)} ${siteName(site.stack)}`),
      stackView(site.stack)));
  }
  if (finding.keeps.length > 0) body.append(html('h3', {}, 'Keeps alive'));
  for (const kept of finding.keeps) {
    const bytes = kept.bytes ? ` (${counted(kept.bytes, 'byte')})` : '';
    body.append(html('details', {style: `margin-left: ${Math.min(kept.depth, 8) * 20}px`},
      html('summary', {}, `${counted(kept.count, kept.object)}${bytes} from ${siteName(kept.stack)}`), stackView(kept.stack)));
  }
  return body;
}

/**
 * Held by a leak, or changed by a stray write.
 * @param {Finding} finding
 */
function bytesOf(finding) {
  return finding.damage.reduce((sum, damage) => sum + damage.changed, finding.bytes);
}

/**
 * Its body is built when it is first opened.
 * @param {Finding} finding @param {boolean} open
 */
function findingRow(finding, open) {
  const row = html('details', {class: 'finding'}, html('summary', {class: 'row'},
    html('span', {class: `kind ${finding.baseline === 'fixed' ? 'good' : finding.severity}`}, finding.kind,
      finding.baseline ? html('div', {class: 'dim'}, finding.baseline) : ''),
    html('span', {}, finding.count.toLocaleString('en')),
    html('span', {}, bytesOf(finding) ? bytesOf(finding).toLocaleString('en') : '\u2013'),
    html('span', {}, finding.message,
      html('div', {class: 'where dim'}, siteName(finding.sites.length > 0 ? finding.sites[0].stack : 0)))));
  const build = () => row.childElementCount === 1 && row.append(findingBody(finding));
  row.addEventListener('toggle', build);
  row.open = open;
  if (open) build();
  return row;
}

/** @param {Finding[]} findings @returns {(words: string[]) => Finding[]} */
function searcher(findings) {
  const frameTexts = report.frames.map((frame) => `${frame.function} ${frame.place}`.toLowerCase());
  const texts = findings.map((finding) =>
    [finding.kind, finding.baseline, finding.message, ...finding.kernels, ...finding.details].join(' ').toLowerCase());
  return (words) => {
    const stackHits = words.map((word) => {
      const frameHits = frameTexts.map((text) => text.includes(word));
      return report.stacks.map((stack) => stack.call.toLowerCase().includes(word) || stack.frames.some((i) => frameHits[i]));
    });
    return findings.filter((finding, i) =>
      words.every((word, w) => texts[i].includes(word) || finding.sites.some((site) => stackHits[w][site.stack])));
  };
}

function showFindings() {
  const section = byId('findings');
  const all = [...report.findings, ...report.fixed];
  if (all.length === 0) return section.append(html('p', {class: 'good'}, 'Nothing was found.'));

  /** @type {Record<string, (a: Finding, b: Finding) => number>} */
  const orders = {
    Kind: (a, b) => a.kind.localeCompare(b.kind),
    Count: (a, b) => b.count - a.count,
    Bytes: (a, b) => bytesOf(b) - bytesOf(a),
    'What and where, by rank': () => 0,
  };
  const search = searcher(all);
  const query = html('input', {type: 'search', 'aria-label': 'Search', placeholder: 'Search messages, kernels, functions and files (press /)'});
  const kind = html('select', {'aria-label': 'Kind'}, html('option', {value: ''}, 'All kinds'),
    ...[...new Set(all.map((finding) => finding.kind))].map((name) => html('option', {}, name)));
  const status = html('span', {class: 'dim', role: 'status'});
  const list = html('div', {});
  const more = html('button', {type: 'button'}, 'Show more');
  const headings = Object.keys(orders).map((name) => html('button', {type: 'button'}, name));
  let [order, reversed, matches] = [headings.length - 1, false, all];

  const extend = () => {
    const next = matches.slice(list.childElementCount, list.childElementCount + PAGE_SIZE);
    list.append(...next.map((finding) => findingRow(finding, finding === matches[0])));
    more.hidden = list.childElementCount === matches.length;
  };
  const refresh = () => {
    matches = search(query.value.toLowerCase().split(/\s+/).filter(Boolean))
      .filter((finding) => !kind.value || finding.kind === kind.value).sort(Object.values(orders)[order]);
    if (reversed) matches.reverse();
    status.textContent = `${matches.length.toLocaleString('en')} of ${all.length.toLocaleString('en')}`;
    headings.forEach((heading, i) => heading.setAttribute('aria-pressed', String(i === order)));
    list.replaceChildren();
    extend();
  };
  headings.forEach((heading, i) => heading.addEventListener('click', () => {
    [order, reversed] = [i, i === order && !reversed];
    refresh();
  }));
  query.addEventListener('input', refresh);
  kind.addEventListener('change', refresh);
  more.addEventListener('click', extend);
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === query) return;
    event.preventDefault();
    query.focus();
  });
  section.append(html('div', {class: 'controls'}, query, kind, status), html('div', {class: 'row heading'}, ...headings), list, more);
  refresh();
}
