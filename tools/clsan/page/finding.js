// One finding: its row in the list, and what that opens to.
/* global report, html, fold, exact, counted, countedWithBytes, siteName, stackView, foldedStack, bytesOf, mainSite */
/* global findingId, linkTo, choose, sharingBar, memoryPicture, racePicture, sourcePicture, sitePlot, processNames */
/* exported findingRow, findingLink, siteTitle */

/** @param {Site} site */
function siteTitle(site) {
  return `${site.role}${site.count > 1 ? ` ${site.count} times` : ''}${site.note ? ` (${site.note})` : ''} at`;
}

/** @param {Finding} finding @param {Child[]} label */
function findingLink(finding, ...label) {
  return html('a', {href: linkTo({finding: findingId(finding)})}, ...label);
}

/** @param {Finding} finding */
function sharedCause(finding) {
  const others = report.findings.filter((other) => other.cause === finding.cause && other !== finding).length;
  if (others === 0 || finding.baseline === 'fixed') return '';
  return html('p', {}, html('a', {href: linkTo({cause: finding.cause})}, `One fix is likely to mend this and ${counted(others, 'other finding')}`));
}

/** @param {Finding} finding */
function findingBody(finding) {
  const paragraph = (/** @type {string} */ text, style = '') => text && html('p', {class: style}, text);
  const heading = (/** @type {string} */ text, /** @type {unknown[]} */ entries) => entries.length > 0 ? html('h3', {}, text) : '';
  const change = (/** @type {Site} */ {role, count}) => role === 'retained' ? `+${count} ` : role === 'released' ? `\u2212${count} ` : '';
  return html('div', {class: 'body'},
    // The lines that quote the source are in its picture.
    ...finding.details.filter((line) => finding.accesses.length === 0 || !line.startsWith('| ')).map((line) => paragraph(line)),
    paragraph(finding.hint && `Hint: ${finding.hint}`, 'good'), paragraph(processNames(finding), 'had-it'), sharedCause(finding),
    racePicture(finding), ...sourcePicture(finding), memoryPicture(finding),
    finding.kind === 'growth' ? sitePlot(mainSite(finding)) : '',
    ...finding.sites.flatMap((site) => [html('h3', {}, siteTitle(site)), stackView(site.stack)]),
    heading('History', finding.history),
    ...finding.history.map((site) => foldedStack(`${change(site)}${siteTitle(site)}`, site.stack, {class: site.note ? 'error' : ''})),
    heading('Keeps alive', finding.keeps),
    ...finding.keeps.map((kept) =>
      foldedStack(`${countedWithBytes(kept)} from`, kept.stack, {style: `margin-left: ${Math.min(kept.depth, 8) * 12}px`})),
    sharingBar(finding));
}

/**
 * One launch can have many findings that differ in nothing else.
 * @param {Finding} finding
 */
function kernelPlace({accesses: [access]}) {
  return access && access.line ? `${access.expression} at ${access.file.replace(/.*\//, '')}:${access.line}:${access.column}`.trim() : '';
}

/** @param {Finding} finding @param {string[]} places Where a search has matched. @param {boolean} open */
function findingRow(finding, places, open) {
  const bytes = bytesOf(finding);
  const summary = html('summary', {class: 'row'},
    html('span', {}, html('span', {class: `kind ${finding.baseline === 'fixed' ? 'good' : finding.severity}`}, finding.kind),
      finding.baseline ? html('span', {class: `tag ${finding.baseline}`}, finding.baseline) : ''),
    html('span', {class: 'count', 'data-unit': '\u00d7'}, exact(finding.count)),
    html('span', {class: 'size', 'data-unit': bytes ? ' bytes' : ''}, bytes ? exact(bytes) : ''),
    html('span', {}, html('span', {class: 'message'}, finding.message),
      html('div', {class: 'where dim'}, kernelPlace(finding)), html('div', {class: 'where dim'}, siteName(mainSite(finding))),
      places.length > 0 ? html('div', {class: 'matched dim'}, `matches in ${places.join(' and ')}`) : ''));
  const row = fold(summary, () => findingBody(finding), open);
  row.className = 'finding';
  summary.addEventListener('click', () => choose({finding: row.open ? '' : findingId(finding)}));
  return row;
}
