// Leaked objects, and the released ones that they keep alive.
/* global leaks, html, byId, paged, countedWithBytes, siteName, mainSite, findingLink, whyLeaksMayBeMissing */
/* exported showKeepGraph */

/** @param {Finding} leak */
function keepTree(leak) {
  const branch = (/** @type {Child} */ title, /** @type {number} */ stack) => {
    const children = html('div', {class: 'kept'});
    const node = html('div', {class: 'node'}, html('b', {}, title), html('div', {class: 'where dim'}, siteName(stack).replace(/^\w+ in /, '')));
    return {tree: html('div', {class: 'holder'}, node, children), children};
  };
  const path = [branch(findingLink(leak, countedWithBytes(leak)), mainSite(leak))];
  for (const kept of leak.keeps) {
    path.length = Math.min(kept.depth + 1, path.length);
    const child = branch(countedWithBytes(kept), kept.stack);
    path[path.length - 1].children.append(child.tree);
    path.push(child);
  }
  return path[0].tree;
}

function showKeepGraph() {
  const holders = leaks.filter((leak) => leak.keeps.length > 0);
  const none = whyLeaksMayBeMissing() ? 'No leak that is shown keeps a released object alive.' : 'No leak keeps a released object alive.';
  byId('keeps').append(holders.length > 0 ? paged(holders, 10, keepTree) : html('p', {class: 'dim'}, none));
}
