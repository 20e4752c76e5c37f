// The leaks as a tree of calls, and how much of it fits a given width.
/* global report, leaks, mainSite, frameName, exact, BYTES */
/* exported callTree, fitChildren */

// In pixels: what a block needs to be read.
const NARROWEST_BLOCK = 116;

/**
 * Outermost first. Callers go by function, so that their lines split the graph only where nothing else tells two sites apart.
 * @param {Stack} stack
 */
function callPath(stack) {
  const frames = stack.frames.map((index) => report.frames[index]);
  const hasOwn = frames.some((frame) => frame.own);
  const path = frames.flatMap((frame, depth) => {
    const tells = depth === stack.main || stack.telling.includes(depth);
    return tells || frame.own || !hasOwn ? [{name: !tells && frame.brief.replace(/ #\d+$/, '') || frameName(frame), own: frame.own}] : [];
  });
  return [...path.reverse(), {name: stack.call || '(not recorded)', own: false}];
}

/** @param {Measure} measure @returns {FlameNode} */
function callTree(measure) {
  /** @type {FlameNode} */
  const root = {name: 'all leaks', own: false, value: 0, children: [], leaks: []};
  const indices = new Map([[root, new Map()]]);
  for (const leak of leaks) {
    const value = measure === BYTES ? leak.bytes : leak.count;
    if (value === 0) continue;
    const nodes = [root];
    for (const {name, own} of callPath(report.stacks[mainSite(leak)])) {
      const parent = nodes[nodes.length - 1];
      const index = indices.get(parent) || new Map();
      indices.set(parent, index);
      if (!index.has(name)) index.set(name, parent.children[parent.children.push({name, own, value: 0, children: [], leaks: []}) - 1]);
      nodes.push(index.get(name));
    }
    for (const node of nodes) {
      node.value += value;
      node.leaks.push(leak);
    }
  }
  return root;
}

/** @param {FlameNode[]} members @returns {FlameNode & {isGroup?: boolean}} */
function grouped(members) {
  if (members.length === 1) return members[0];
  return {name: `${exact(members.length)} calls: ${members[0].name}, \u2026`, own: false, isGroup: true, children: members,
    value: members.reduce((sum, member) => sum + member.value, 0), leaks: members.flatMap((member) => member.leaks)};
}

/**
 * Children that would be too narrow are put into groups. The last part may be wider than its share.
 * @param {FlameNode} node @param {number} width
 */
function fitChildren(node, width) {
  const children = [...node.children].sort((a, b) => b.value - a.value);
  if (children.length === 0) return [];
  if (children.length === 1 || width < 2 * NARROWEST_BLOCK) return [{node: grouped(children), width}];
  const least = node.value * NARROWEST_BLOCK / (width - NARROWEST_BLOCK);
  const parts = [];
  for (let start = 0, end = 0; start < children.length; start = end) {
    // No group takes them all, or zooming in on it would show the same again.
    const limit = start === 0 ? children.length - 1 : children.length;
    for (let sum = 0; sum < least && end < limit; ++end) sum += children[end].value;
    parts.push(grouped(children.slice(start, end)));
  }
  const last = parts[parts.length - 1];
  const lastWidth = Math.min(Math.max(NARROWEST_BLOCK, width * last.value / node.value), width - NARROWEST_BLOCK);
  return parts.map((part) => ({node: part, width: part === last ? lastWidth : (width - lastWidth) * part.value / (node.value - last.value)}));
}
