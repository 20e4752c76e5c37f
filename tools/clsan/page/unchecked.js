// The whole list of what the verdict does not cover.
/* global report, unfinished, html, byId, table, exact, counted, checkOffName */
/* exported showUnchecked */

function showUnchecked() {
  const {filtered_out: filtered, not_rechecked: lost} = report.summary;
  const rows = [
    ...unfinished.map((index) => report.processes[index])
      .map((process) => [`leaks and last launches of ${process.name}, and what else it skipped`, '', process.ending, '']),
    ...report.gap && unfinished.length === 0 ? [['the run, or a part of it', '', report.gap, '']] : [],
    ...report.unchecked.map((skip) => [skip.what, exact(skip.count), skip.reason, skip.remedy]),
    ...report.checks_off.map((off) => [checkOffName(off), '',
      off.certain ? 'the check was off' : 'the recording does not say whether the check was on', `use ${off.option}`]),
    ...report.suppressed.map((hits) =>
      [`suppressed findings${hits.bytes ? `, of ${counted(hits.bytes, 'byte')}` : ''}`, exact(hits.findings), hits.rule, '']),
    ...filtered ? [['findings left out of this page', exact(filtered), 'a filter of clsan report', 'make the page without it']] : [],
    ...lost ? [['findings of the baseline', exact(lost),
      'their check was off or skipped, their test or program did not run, a rule hides them, or a process did not exit', 'run it as the baseline was run']] : [],
  ];
  byId('unchecked').append(rows.length > 0 ? table(['What', 'Count', 'Why', 'Remedy'], rows)
    : html('p', {class: 'good'}, 'No check that applies to this run was off or skipped.'));
}
