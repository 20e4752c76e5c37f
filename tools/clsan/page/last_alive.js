// What is known of the processes that did not reach their exit.
/* global report, unfinished, html, byId, fold, paged, exact, countedWithBytes, duration, siteName, stackView, foldedStack */
/* exported showLastAlive */

/** @param {Objects} live */
function liveRow(live) {
  return fold(html('summary', {class: 'row'}, html('span', {}, html('span', {class: 'kind'}, live.object)),
    html('span', {class: 'count', 'data-unit': '\u00d7'}, exact(live.count)),
    html('span', {class: 'size', 'data-unit': live.bytes ? ' bytes' : ''}, live.bytes ? exact(live.bytes) : ''),
    html('span', {class: 'where'}, siteName(live.stack))), () => html('div', {class: 'body'}, stackView(live.stack)));
}

/** @param {number} index */
function lastAlive(index) {
  const process = report.processes[index];
  const sum = (/** @type {'count'|'bytes'} */ key) => process.live.reduce((total, live) => total + live[key], 0);
  const all = countedWithBytes({object: 'object', count: sum('count'), bytes: sum('bytes')});
  const when = process.live_is_current ? 'at that moment' : `at its last sample, ${duration(process.last_sample_ms)} after its first OpenCL call`;
  return html('div', {class: 'process'}, html('h3', {}, `${process.name}: ${process.ending}`),
    ...report.tests.filter((test) => test.process === index && !test.ended).map((test) => html('p', {}, `During ${test.label}`)),
    ...process.in_flight.flatMap((launch) => [
      foldedStack(`In flight: kernel "${launch.kernel}", ${launch.range}${launch.count > 1 ? `, the last of ${exact(launch.count)}` : ''}, from`, launch.stack),
      html('p', {class: 'dim'}, launch.arguments.join('; '))]),
    process.more_in_flight ? html('p', {}, 'More launches were in flight.') : '',
    process.hint && html('p', {class: 'good'}, `Hint: ${process.hint}`),
    html('p', {class: 'total'}, process.live.length > 0 ? `Alive ${when}: ${all}.` : 'No object is known to have been alive.'),
    process.live.length > 0 ? html('div', {class: 'row heading dim'}, ...['Object', 'Count', 'Bytes', 'Created at'].map((name) => html('span', {}, name))) : '',
    paged(process.live, unfinished.length > 1 ? 10 : 50, liveRow));
}

function showLastAlive() {
  if (unfinished.length > 0) return byId('alive').append(paged(unfinished, 8, lastAlive));
  document.querySelectorAll('#alive, nav [href="#alive"]').forEach((element) => element.remove());
}
