/* global report, html, byId, counted, siteName, processName, table */
/* global showFindings, showLiveChart, showFlameGraph, showKeepGraph */

function showSummary() {
  const summary = report.summary;
  const complete = report.processes.every((process) => process.complete);
  const verdict = byId('verdict');
  verdict.textContent = `${counted(summary.errors, 'error')}, ${counted(summary.warnings, 'warning')}${complete ? '' : '; incomplete'}`;
  verdict.className = summary.errors ? 'error' : summary.warnings || !complete ? 'warning' : 'good';
  document.title = `clsan: ${verdict.textContent}`;
  byId('totals').textContent = [
    `${counted(summary.objects, 'object')} tracked`,
    `${summary.guarded_buffers} of ${counted(summary.buffers, 'buffer')} guarded`,
    counted(summary.launches, 'launch') +
      (summary.kernel_checks ? ` (${summary.checked_launches} with kernel checks, ${summary.proved_launches} proved)` : ''),
    counted(report.processes.length, 'process'),
    summary.suppressed ? `${summary.suppressed} suppressed` : '',
    summary.filtered_out ? `${summary.filtered_out} filtered out` : '',
  ].filter(Boolean).join(' \u00b7 ');
}

function showUnchecked() {
  const rows = [
    ...report.processes.filter((process) => !process.complete)
      .map((process) => [`leaks and last launches of ${processName(process)}`, '',
        process.snapshot_ms ? 'it was still running' : 'it did not reach a normal exit', '']),
    ...report.unchecked.map((skip) => [skip.what, skip.count.toLocaleString('en'), skip.reason, skip.remedy]),
    ...report.suppressed.map((hits) => ['suppressed findings', String(hits.findings), hits.rule, '']),
  ];
  byId('unchecked').append(rows.length ? table(['What', 'Count', 'Why', 'Remedy'], rows) : html('p', {class: 'good'}, 'No check was skipped.'));
}

function showProcesses() {
  const ending = (/** @type {Process} */ process) => html('div', {},
    process.complete ? 'exited' : process.snapshot_ms ? 'still running' : 'incomplete',
    process.signal ? `; died of ${process.signal}` : '',
    process.cut_off ? '; the recording is cut off' : '',
    ...process.in_flight.map((launch) => html('div', {class: 'where'},
      `in flight: kernel "${launch.kernel}", ${launch.range}, from ${siteName(launch.stack)}; ${launch.arguments.join('; ')}`)),
    process.hint ? html('div', {}, `hint: ${process.hint}`) : '',
    ...process.live.slice(0, 10).map((live) =>
      html('div', {class: 'where'}, `last alive: ${counted(live.count, live.object)} from ${siteName(live.stack)}`)));
  byId('processes').append(table(['Process', 'Command', 'Devices', 'Ending'],
    report.processes.map((process) => [processName(process), process.command, process.devices.join(', '), ending(process)])));
}

function followTheme() {
  const root = document.documentElement.dataset;
  root.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  byId('theme').addEventListener('click', () => {
    root.theme = root.theme === 'dark' ? 'light' : 'dark';
  });
}

followTheme();
showSummary();
showFindings();
showLiveChart();
showFlameGraph();
showKeepGraph();
showUnchecked();
showProcesses();
