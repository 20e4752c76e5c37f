// How a link names a finding. It should serve in the page of a later run too, but never open another finding there.
// A fingerprint will not do: its last part only counts the findings of one function, and shifts when one is fixed.
/* global report, allFindings */
/* exported findingId, isLinked */

/** @param {Finding} finding */
function familyOf(finding) {
  return `${finding.baseline === 'fixed' ? 'fixed-' : ''}${finding.fingerprint_v2.split(':')[0]}`;
}

/** @type {Map<string, number>} */
const familySizes = new Map();
allFindings.map(familyOf).forEach((family) => familySizes.set(family, (familySizes.get(family) || 0) + 1));

/**
 * FNV-1a of its lines and its object.
 * @param {Finding} finding
 */
function exactId(finding) {
  const frames = finding.sites.flatMap((site) => report.stacks[site.stack].frames.map((index) => report.frames[index]));
  const text = JSON.stringify([frames.map((frame) => [frame.function, frame.place.replace(/.*\//, '')]), finding.size,
    finding.names, finding.kernels, finding.accesses.map((access) => [access.line, access.column])]);
  const hash = [...text].reduce((sum, character) => Math.imul(sum ^ character.charCodeAt(0), 0x01000193), 0x811c9dc5);
  return `${familyOf(finding)}-${(hash >>> 0).toString(16)}`;
}

/** @param {Finding} finding */
function findingId(finding) {
  return familySizes.get(familyOf(finding)) === 1 ? familyOf(finding) : exactId(finding);
}

/** @param {Finding} finding @param {string} id */
function isLinked(finding, id) {
  return id.startsWith(familyOf(finding)) && (id === findingId(finding) || id === exactId(finding));
}
