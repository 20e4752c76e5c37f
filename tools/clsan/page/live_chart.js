// Live objects over time: all of them, a list of their sites, and the site that the reader has chosen.
/* global report, leaks, unfinished, html, byId, button, paged, counted, countedWithBytes, duration, siteName, stackView, mainSite, findingLink */
/* global plot, sparkline, peakOf, BYTES, OBJECTS, showInMeasure, chosen, choose */
/* exported showLiveChart, sitePlot */

const MOST_LINES = 12;

/**
 * In how many steps it has had more than ever before, or zero if that was only a warm-up. A site that a finding calls
 * growing comes before all others.
 * @param {Series} series @param {Set<number>} growing
 */
function risesOf({stack, points}, growing) {
  const LEAST_RISES = 5;
  const rises = [];
  let [count, bytes] = [0, 0];
  for (const point of points) {
    if (point[1] > count || point[2] > bytes) rises.push(point[0]);
    [count, bytes] = [Math.max(count, point[1]), Math.max(bytes, point[2])];
  }
  if (growing.has(stack)) return report.chart.steps + rises.length;
  const [lastStep, lastCount] = points[points.length - 1];
  const life = (lastCount > 0 ? report.chart.steps : lastStep) - rises[0];
  return rises.length >= LEAST_RISES && 4 * (rises[rises.length - 1] - rises[0]) >= life ? rises.length : 0;
}

/**
 * Half of the lines go to sites that rise, however small, and the rest to the largest.
 * @param {Measure} measure
 */
function rankSites(measure) {
  const growing = new Set(report.findings.filter((finding) => finding.kind === 'growth').map(mainSite));
  const bySize = report.chart.series
    .map((series, id) => ({...series, id: String(id), rises: risesOf(series, growing), peak: peakOf(series.points, measure)}))
    .sort((a, b) => b.peak - a.peak);
  const rising = bySize.filter((site) => site.rises).sort((a, b) => b.rises - a.rises);
  const drawn = [...new Set([...rising.slice(0, MOST_LINES / 2), ...bySize])].slice(0, MOST_LINES);
  return [...new Set([...drawn, ...rising, ...bySize])]
    .map((site, place) => ({...site, color: place < MOST_LINES ? `hsl(${(210 + place * 137) % 360} 65% var(--ink))` : 'var(--dim)'}));
}

/** @param {Series} series */
function ownMeasure(series) {
  return peakOf(series.points, BYTES) > 0 ? BYTES : OBJECTS;
}

/** @param {Series} series */
function describePeak({object, points, left: [count, bytes]}) {
  const peak = countedWithBytes({object, count: peakOf(points, OBJECTS), bytes: peakOf(points, BYTES)});
  const left = `${report.processes.length > 1 ? 'left by all processes' : 'at the end'} ${countedWithBytes({object, count, bytes})}`;
  return `peak ${peak}; ${count > 0 ? left : 'none left'}`;
}

/**
 * One site alone, to its own scale.
 * @param {number} stack @param {string} color
 */
function sitePlot(stack, color = 'var(--link)', series = report.chart.series.find((one) => one.stack === stack)) {
  return series ? plot([{points: series.points, color, name: siteName(stack)}], ownMeasure(series)) : '';
}

/** @param {ReturnType<rankSites>[0]} site */
function sitePanel(site) {
  const findings = report.findings.filter((finding) => mainSite(finding) === site.stack);
  return [html('h3', {}, describePeak(site)), sitePlot(site.stack, site.color, site), stackView(site.stack),
    ...findings.map((finding) => html('p', {}, findingLink(finding, `${finding.kind}: ${finding.message}`)))];
}

function chartCaveats() {
  const {total, idle_ms: idle} = report.chart;
  const leaked = leaks.reduce((sum, leak) => sum + leak.bytes, 0);
  return [
    'Counts are sampled, so a brief peak can be missing.',
    idle ? `${duration(idle)} in which no process ran are left out.` : '',
    unfinished.length > 0 && report.processes.length > 1 ? 'A process that did not exit keeps what it had, until its command is run again.' : '',
    leaked > total.left[1] ? `The leaks hold ${counted(leaked, 'byte')}, which is more than these samples show.` : '',
  ].filter(Boolean).join(' ');
}

/** @param {Measure} measure */
function liveChart(measure) {
  const total = report.chart.total;
  const sites = rankSites(measure);
  const panel = html('div', {class: 'chosen-site'});
  const show = () => panel.replaceChildren(...sites.filter((site) => site.id === chosen('site')).flatMap(sitePanel));
  const pick = (/** @type {string} */ id) => () => {
    choose({site: id, finding: ''});
    show();
    panel.scrollIntoView({block: 'nearest'});
  };
  const lines = sites.slice(0, MOST_LINES).filter((site) => site.peak > 0)
    .map((site) => ({...site, name: siteName(site.stack), choose: pick(site.id)}));
  show();
  return html('div', {},
    html('p', {class: 'total'}, html('b', {}, `All ${counted(sites.length, 'site')}`), `: ${describePeak(total)}.`),
    html('p', {class: 'caveats dim'}, chartCaveats()),
    plot([{points: total.points, color: 'var(--dim)', name: 'all sites'}], measure),
    html('p', {}, html('b', {}, 'By site'), ': those that rise, and the largest. Choose a line or a row for its stack.'),
    html('div', {class: 'by-site'}, plot(lines, measure)),
    panel,
    paged(sites, MOST_LINES, (site) => button({class: 'live-site'}, pick(site.id), sparkline(site.points, ownMeasure(site), site.color),
      html('span', {}, html('span', {class: 'where'}, siteName(site.stack)), site.rises ? html('span', {class: 'tag new'}, 'rising') : '',
        html('div', {class: 'dim'}, describePeak(site))))));
}

function showLiveChart() {
  if (report.chart.series.length === 0) return byId('live').append(html('p', {class: 'dim'}, 'The recording has no samples.'));
  showInMeasure(byId('live'), peakOf(report.chart.total.points, BYTES) > 0, liveChart);
}
