// The two commands of a race, on their queues.
/* global html, siteName, foldedStack */
/* exported racePicture */

/** @param {Finding} finding @returns {Child} */
function racePicture(finding) {
  if (finding.commands.length !== 2) return '';
  const [earlier, later] = ['earlier', 'later'].map((order, i) => {
    const site = finding.sites.find((one) => one.note === `the ${order}`);
    const {name, deed} = finding.commands[i];
    return html('div', {class: `command ${order}`}, html('div', {class: 'dim'}, `enqueued ${i === 0 ? 'first' : 'second'}`),
      html('b', {}, name), ` ${deed}`, site ? html('div', {class: 'where dim'}, siteName(site.stack)) : '');
  });
  const gap = html('div', {class: 'no-order error'}, 'nothing orders these two');
  const lane = (/** @type {RacingCommand} */ command, /** @type {string} */ kind, /** @type {Node[]} */ ...commands) =>
    html('div', {class: 'lane'}, foldedStack(`${kind} ${command.queue}, from`, command.stack), ...commands);
  const [first, second] = finding.commands;
  return html('figure', {class: 'race'}, ...first.queue === second.queue
    ? [lane(first, 'Out-of-order queue', earlier, gap, later)] : [lane(first, 'Queue', earlier), gap, lane(second, 'Queue', later)]);
}
