// The flame graph of the leaks. Callers are above what they call, and choosing a block zooms in on it.
/* global report, leaks, html, byId, button, paged, counted, rounded, siteName, mainSite, findingLink, whyLeaksMayBeMissing */
/* global callTree, fitChildren, showInMeasure, BYTES */
/* exported showFlameGraph */

/** @param {Measure} measure */
function flameGraph(measure) {
  const graph = html('div', {class: 'flames'});
  const list = html('div', {class: 'flame-leaks'});
  let [zoomed, drawnWidth] = [[callTree(measure)], 0];

  /** @type {(path: FlameNode[]) => HTMLElement} */
  const block = (path) => {
    const node = path[path.length - 1];
    return button({class: node.own ? 'own' : 'isGroup' in node ? 'group' : '', title: `${node.name}: ${counted(node.value, measure.noun)}`},
      () => draw(path).focus(), html('span', {}, node.name), html('span', {}, rounded(node.value, measure)));
  };
  /** @type {(path: FlameNode[], width: number) => HTMLElement} */
  const below = (path, width) =>
    html('div', {class: 'callees'}, ...fitChildren(path[path.length - 1], width).map((part) =>
      html('div', {style: `flex: ${part.width} 0 0`}, block([...path, part.node]),
        'isGroup' in part.node ? '' : below([...path, part.node], part.width))));
  const draw = (/** @type {FlameNode[]} */ path) => {
    [zoomed, drawnWidth] = [path, byId('flame').clientWidth];
    const blocks = path.map((_, depth) => block(path.slice(0, depth + 1)));
    graph.replaceChildren(...blocks, below(path, byId('flame').children[0].clientWidth));
    const valueOf = (/** @type {Finding} */ leak) => measure === BYTES ? leak.bytes : leak.count;
    list.replaceChildren(paged([...path[path.length - 1].leaks].sort((a, b) => valueOf(b) - valueOf(a)), 8, (leak) =>
      html('p', {}, findingLink(leak, counted(valueOf(leak), measure.noun)), ' ', html('span', {class: 'where'}, siteName(mainSite(leak))))));
    return blocks[blocks.length - 1];
  };
  draw(zoomed);
  onresize = () => byId('flame').clientWidth === drawnWidth || draw(zoomed);
  return html('div', {}, graph, list);
}

function showFlameGraph() {
  const section = byId('flame');
  const doubt = whyLeaksMayBeMissing();
  if (doubt) section.append(html('p', {class: 'warning'}, `${leaks.length > 0 ? 'There may be more leaks' : 'No leak is shown, but there may be some'}: ${doubt}.`));
  if (leaks.length > 0) return showInMeasure(section, leaks.some((leak) => leak.bytes > 0), flameGraph);
  if (!doubt) section.append(html('p', {class: 'dim'}, report.summary.objects > 0 ? 'Nothing leaked.' : 'No object was made.'));
}
