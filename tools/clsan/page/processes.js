// The processes, by rank and then by their start.
/* global report, html, byId, table, counted, duration, linkTo */
/* exported showProcesses, processNames */

/**
 * Empty if there is only one to choose from.
 * @param {Finding} finding
 */
function processNames(finding) {
  if (report.processes.length === 1 || finding.processes.length === 0) return '';
  if (finding.processes.length === report.processes.length && finding.processes.length > 8) return `in all ${finding.processes.length} processes`;
  const hadIt = new Set(finding.processes);
  return `in ${report.rank_order.filter((index) => hadIt.has(index)).map((index) => report.processes[index].name).join(', ')}`;
}

function showProcesses() {
  const findings = report.processes.map(() => 0);
  for (const finding of report.findings) finding.processes.forEach((index) => ++findings[index]);
  const firstStart = report.processes.reduce((first, process) => Math.min(first, process.started_ms), Infinity);
  const rows = report.rank_order.map((index) => {
    const {name, pid, rank, command, devices, totals, complete, ending, cut_off: isCutOff, started_ms: start, host} = report.processes[index];
    return [
      html('div', {}, html('b', {}, name), html('div', {class: 'dim'}, rank >= 0 ? `process ${pid}` : '')),
      html('div', {}, html('div', {class: 'where'}, command), html('div', {class: 'dim'}, devices.join(', '))),
      host && (start === firstStart ? new Date(start).toISOString().replace('T', ' ').replace(/\..*/, ' UTC') : `${duration(start - firstStart)} later`),
      totals ? `${complete ? '' : 'at least '}${counted(totals.objects, 'object')}, ${counted(totals.launches, 'launch')}` : 'not known',
      findings[index] > 0 ? html('a', {href: linkTo({process: name})}, counted(findings[index], 'finding')) : 'none',
      html('span', {class: complete ? '' : 'warning'}, `${ending}${isCutOff ? '; its recording is cut off' : ''}`),
    ];
  });
  byId('processes').append(table(['Process', 'Command', 'Started', 'Work', 'Findings', 'Ending'], rows));
}
