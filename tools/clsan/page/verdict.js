// The top of the page: what was found, and how far that can be trusted.
/* global report, unfinished, hasBaseline, html, byId, counted, exact */
/* exported showVerdict, checkOffName, whyLeaksMayBeMissing */

/** @param {ReportData['checks_off'][0]} off */
function checkOffName(off) {
  const where = off.everywhere ? '' : ` in ${counted(off.processes, 'process')}`;
  return `${off.certain ? '' : 'perhaps '}${off.what}${where}`;
}

function hiddenFindings() {
  const {suppressed, filtered_out: filtered} = report.summary;
  return [suppressed ? `${counted(suppressed, 'finding')} suppressed` : '',
    filtered ? `${counted(filtered, 'finding')} filtered out` : ''].filter(Boolean).join(', ');
}

function unfinishedProcesses() {
  if (unfinished.length === 0) return '';
  const endings = new Set(unfinished.map((index) => report.processes[index].ending));
  const who = report.processes.length === 1 ? 'the process' : unfinished.length === 1 ? report.processes[unfinished[0]].name
    : `${unfinished.length} of ${report.processes.length} processes`;
  return `${who} did not reach a normal exit${endings.size === 1 ? ` (${[...endings][0]})` : ''}`;
}

/** Empty if a report without leaks proves that there were none. */
function whyLeaksMayBeMissing() {
  const stop = report.unchecked.find((skip) => skip.hides_leaks);
  return [unfinishedProcesses(), stop ? stop.reason : '', hiddenFindings()].filter(Boolean).join('; ');
}

/** @returns {{title: string, text: string, section: string}[]} */
function listDoubts() {
  const MOST_SKIPS = 3;
  const skips = report.unchecked.slice(0, MOST_SKIPS).map((skip) => `${skip.what} (${exact(skip.count)}): ${skip.reason}`);
  if (report.unchecked.length > MOST_SKIPS) skips.push(`and ${report.unchecked.length - MOST_SKIPS} more`);
  if (report.gap && unfinished.length === 0) skips.unshift(report.gap);
  const lost = report.summary.not_rechecked;
  return [
    {title: 'Incomplete', section: 'alive',
      text: unfinishedProcesses() && `${unfinishedProcesses()}, so leaks and last launches were not checked`},
    {title: 'Skipped', section: 'unchecked', text: skips.join('; ')},
    {title: 'Hidden', section: 'unchecked', text: hiddenFindings()},
    {title: 'Not rechecked', section: 'unchecked',
      text: lost ? `${counted(lost, 'finding')} of the baseline that this run could not have shown` : ''},
  ].filter((doubt) => doubt.text);
}

function totalsLine() {
  const summary = report.summary;
  const counts = [
    `${unfinished.length > 0 ? 'at least ' : ''}${counted(summary.objects, 'object')} tracked`,
    `${exact(summary.guarded_buffers)} of ${counted(summary.buffers, 'buffer')} guarded`,
    counted(summary.launches, 'launch') + (summary.kernel_checks
      ? ` (${exact(summary.checked_launches)} with kernel checks, ${exact(summary.proved_launches)} proved)` : ''),
  ];
  return [
    ...report.processes.some((process) => process.totals) ? counts : ['the recording has no totals'],
    counted(report.processes.length, 'process'),
    ...new Set(report.processes.flatMap((process) => process.devices)),
  ].join(' \u00b7 ');
}

function showVerdict() {
  const summary = report.summary;
  const doubts = listDoubts();
  const isProof = doubts.length === 0 && report.checks_off.length === 0;
  const fails = report.findings.some((finding) => finding.severity === 'error' && finding.baseline !== 'unchanged');
  const found = report.findings.length > 0 ? `${counted(summary.errors, 'error')}, ${counted(summary.warnings, 'warning')}`
    : hiddenFindings() ? 'no findings but hidden ones' : isProof ? 'no findings, and nothing went unchecked' : 'no findings in what was checked';
  const changes = hasBaseline ? ` (${summary.new} new, ${summary.unchanged} unchanged, ${summary.fixed} fixed)` : '';
  const isRunning = unfinished.every((index) => report.processes[index].snapshot_ms);
  const verdict = byId('verdict');
  verdict.textContent = `${found}${changes}${unfinished.length === 0 ? '' : isRunning ? '; still running' : '; incomplete'}`;
  verdict.className = fails ? 'error' : doubts.length > 0 || report.findings.length > 0 ? 'warning' : isProof ? 'good' : '';
  document.title = `clsan: ${verdict.textContent}`;
  byId('totals').textContent = totalsLine();

  const line = (/** @type {string} */ style, /** @type {string} */ title, /** @type {string} */ section, /** @type {Child[]} */ ...text) =>
    html('li', {class: style}, html('a', {href: `#${section}`}, title), ': ', ...text);
  const off = report.checks_off.flatMap((one, i) => [`${i > 0 ? '; ' : ''}${checkOffName(one)} `, html('span', {class: 'option'}, `(${one.option})`)]);
  byId('doubts').append(...doubts.map(({title, section, text}) => line('doubt', title, section, text)),
    off.length > 0 ? line('', 'Not checked', 'unchecked', ...off) : '');
}
