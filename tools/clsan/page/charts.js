// Live objects over time, the flame graph, and the graph of who keeps whom alive.
/* global report, html, svg, byId, counted, frameName, siteName, toggle */
/* exported showLiveChart, showFlameGraph, showKeepGraph */

const MOST_LEAKS_DRAWN = 25;

/** @param {boolean} inBytes */
function liveChart(inBytes) {
  const [left, width, height] = [90, 1000, 200];
  const all = report.chart.series.map((series, i) => ({
    values: inBytes ? series.bytes : series.counts,
    color: series.object ? `hsl(${(210 + i * 137) % 360} 55% 55%)` : 'gray',
    name: series.object ? `${series.object}: ${siteName(series.stack)}` : 'all other sites',
  })).filter((series) => series.values.some(Boolean));
  const steps = report.chart.series[0].counts.length;
  let below = new Array(steps).fill(0);
  const peak = Math.max(1, ...below.map((_, step) => all.reduce((sum, series) => sum + series.values[step], 0)));
  const outline = (/** @type {number[]} */ values) => values.flatMap((value, step) =>
    [step, step + 1].map((edge) => `${left + edge * width / steps},${10 + height - value * height / peak}`));

  const picture = svg('svg', {viewBox: `0 0 ${left + width + 10} ${height + 36}`, role: 'img', 'aria-label': 'Live objects over time, by site'});
  for (const share of [0, 0.5, 1]) {
    const y = 10 + height * (1 - share);
    picture.append(svg('line', {class: 'axis', x1: left, x2: left + width, y1: y, y2: y}),
      svg('text', {x: left - 6, y: y + 4, 'text-anchor': 'end'}, (peak * share).toLocaleString('en')),
      svg('text', {x: left + width * share, y: height + 30, 'text-anchor': ['start', 'middle', 'end'][share * 2]},
        `${(steps * report.chart.step_ms * share / 1000).toLocaleString('en')} s`));
  }
  const legend = html('ul', {class: 'legend where'});
  for (const {values, color, name} of all) {
    const floor = below;
    below = values.map((value, step) => floor[step] + value);
    const label = `${name}; at most ${counted(Math.max(...values), inBytes ? 'byte' : 'object')}`;
    picture.append(svg('polygon', {fill: color, points: [...outline(below), ...outline(floor).reverse()].join(' ')}, svg('title', {}, label)));
    legend.append(html('li', {}, html('span', {class: 'swatch', style: `background: ${color}`}), label));
  }
  return html('div', {}, picture, legend);
}

function showLiveChart() {
  const series = report.chart.series;
  if (series.length === 0) return byId('live').append(html('p', {class: 'dim'}, 'The recording has no samples.'));
  toggle(byId('live'), series.some((one) => one.bytes.some(Boolean)), liveChart);
}

function leaks() {
  return report.findings.filter((finding) => finding.kind === 'leak' && finding.sites.length > 0);
}

/** @param {boolean} inBytes @returns {FlameNode} */
function callTree(inBytes) {
  /** @type {FlameNode} */
  const root = {name: 'all leaks', own: false, value: 0, children: new Map()};
  const names = report.frames.map(frameName);
  for (const leak of leaks()) {
    const value = inBytes ? leak.bytes : leak.count;
    const stack = report.stacks[leak.sites[0].stack];
    // Callers go by function, so that the lines of one do not split the graph at its top.
    const path = stack.frames.map((i, depth) =>
      ({name: depth !== stack.main && report.frames[i].name || names[i], own: report.frames[i].own})).reverse();
    let node = root;
    root.value += value;
    for (const {name, own} of [...path, {name: stack.call, own: false}]) {
      const child = node.children.get(name) || {name, own, value: 0, children: new Map(), parent: node};
      node.children.set(name, child);
      child.value += value;
      node = child;
    }
  }
  return root;
}

/**
 * Callers are above what they call. Choosing a frame zooms in on it.
 * @param {boolean} inBytes
 */
function flameGraph(inBytes) {
  const [rowHeight, narrowest] = [23, 0.4];
  const graph = html('div', {class: 'flames'});
  const zoom = (/** @type {FlameNode} */ focus) => {
    let rows = 0;
    const place = (/** @type {FlameNode} */ node, /** @type {number} */ row, /** @type {number} */ left, /** @type {number} */ width) => {
      const label = `${node.name}: ${counted(node.value, inBytes ? 'byte' : 'object')}`;
      const color = `hsl(${node.own ? '28 75%' : '210 20%'} var(--tint))`;
      const button = html('button', {type: 'button', title: label, style: `top: ${row * rowHeight}px; left: ${left}%; width: ${width}%; background: ${color}`}, label);
      button.addEventListener('click', () => zoom(node).focus());
      graph.append(button);
      rows = Math.max(rows, row + 1);
      return button;
    };
    const descend = (/** @type {FlameNode} */ node, /** @type {number} */ row, /** @type {number} */ left) => {
      const children = [...node.children.values()].filter((child) => child.value > 0).sort((a, b) => b.value - a.value);
      for (const [i, child] of children.entries()) {
        const width = 100 * child.value / focus.value;
        if (width < narrowest) {
          const value = children.slice(i).reduce((sum, rest) => sum + rest.value, 0);
          const rest = {...node, name: `${children.length - i} smaller, listed under Findings`, value, children: new Map(), parent: node};
          if (100 * value / focus.value >= narrowest) place(rest, row, left, 100 * value / focus.value);
          return;
        }
        place(child, row, left, width);
        descend(child, row + 1, left);
        left += width;
      }
    };
    const callers = [];
    for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
    graph.replaceChildren();
    callers.forEach((caller, row) => place(caller, row, 0, 100));
    const focused = place(focus, callers.length, 0, 100);
    descend(focus, callers.length + 1, 0);
    graph.style.height = `${rows * rowHeight}px`;
    return focused;
  };
  zoom(callTree(inBytes));
  return graph;
}

function showFlameGraph() {
  const complete = report.processes.every((process) => process.complete);
  const none = complete ? 'Nothing leaked.' : 'Leaks are not known for a process that did not reach its exit.';
  if (leaks().length === 0) return byId('flame').append(html('p', {class: 'dim'}, none));
  toggle(byId('flame'), leaks().some((leak) => leak.bytes > 0), flameGraph);
}

function showKeepGraph() {
  const section = byId('keeps');
  const holders = leaks().filter((leak) => leak.keeps.length > 0);
  if (holders.length === 0) return section.append(html('p', {class: 'dim'}, 'No leak keeps a released object alive.'));

  const [width, gap, rowHeight] = [250, 40, 54];
  const picture = svg('svg', {role: 'img', 'aria-label': 'Leaked objects on the left, and to their right what they keep alive'});
  let [rows, columns] = [0, 4];
  const draw = (/** @type {Objects} */ objects, /** @type {number} */ column, /** @type {number} */ row) => {
    const [x, y] = [2 + column * (width + gap), 2 + row * rowHeight];
    const where = siteName(objects.stack).replace(/^\w+ in /, '');
    columns = Math.max(columns, column + 1);
    picture.append(svg('g', {}, svg('title', {}, siteName(objects.stack)),
      svg('rect', {class: column === 0 ? 'node leaked' : 'node', x, y, width, height: 44, rx: 6}),
      svg('text', {x: x + 8, y: y + 18, 'font-weight': 600},
        `${counted(objects.count, objects.object)}${objects.bytes ? `, ${counted(objects.bytes, 'byte')}` : ''}`),
      svg('text', {x: x + 8, y: y + 35}, where.length > 36 ? `\u2026${where.slice(-35)}` : where)));
    return {x, y: y + 22};
  };
  for (const leak of holders.slice(0, MOST_LEAKS_DRAWN)) {
    const path = [draw({...leak, stack: leak.sites[0].stack}, 0, rows)];
    for (const kept of leak.keeps) {
      const depth = Math.min(kept.depth, path.length - 1);
      if (depth < path.length - 1) ++rows;  // A second child starts a row of its own.
      path.length = depth + 1;
      const [from, to] = [path[depth], draw(kept, depth + 1, rows)];
      picture.append(svg('path', {class: 'edge', d: `M${from.x + width},${from.y} h${gap / 2} V${to.y} H${to.x} m-6,-4 l6,4 l-6,4`}));
      path.push(to);
    }
    ++rows;
  }
  picture.setAttribute('viewBox', `0 0 ${columns * (width + gap)} ${rows * rowHeight}`);
  section.append(picture);
  if (holders.length > MOST_LEAKS_DRAWN) {
    section.append(html('p', {class: 'dim'}, `These are the largest of ${holders.length}. Each finding lists its own.`));
  }
}
