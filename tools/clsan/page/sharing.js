// A finding's link, and its text for a message or a ticket.
/* global html, button, linkTo, findingId, countedWithBytes, siteTitle, stackText, processNames */
/* exported sharingBar */

/**
 * navigator.clipboard is missing on a CI server's plain HTTP.
 * @param {string} text
 */
function copy(text) {
  document.addEventListener('copy', (event) => {
    event.preventDefault();
    if (event.clipboardData) event.clipboardData.setData('text/plain', text);
  }, {once: true});
  return document.execCommand('copy');
}

/** @param {Finding} finding */
function findingText(finding) {
  const notes = [...finding.details, finding.hint && `hint: ${finding.hint}`, processNames(finding)];
  return [
    `${finding.severity.toUpperCase()}: clsan: ${finding.kind}: ${finding.message}`,
    ...notes.filter(Boolean).map((line) => `  ${line}`),
    ...[...finding.sites, ...finding.history].map((site) => `  ${siteTitle(site)}\n${stackText(site.stack)}`),
    ...finding.keeps.map((kept) => `  keeps alive ${countedWithBytes(kept)}, created at\n${stackText(kept.stack)}`),
    '',
  ].join('\n');
}

/** @param {Finding} finding */
function sharingBar(finding) {
  const link = html('a', {class: 'permalink', href: linkTo({finding: findingId(finding)})}, 'Link');
  const status = html('span', {class: 'dim', role: 'status'});
  const copier = (/** @type {string} */ label, /** @type {() => string} */ text) => button({}, () => {
    status.textContent = copy(text()) ? 'Copied.' : 'The browser refused to copy.';
  }, label);
  return html('div', {class: 'controls sharing'},
    copier('Copy as text', () => findingText(finding)), copier('Copy link', () => link.href), link, status);
}
