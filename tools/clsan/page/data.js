// The report, and what several parts derive from it.
/* global byId */
/* exported report, allFindings, leaks, unfinished, hasBaseline, mainSite, bytesOf */

/** @type {ReportData} */
const report = JSON.parse(byId('data').textContent || '');
const allFindings = [...report.findings, ...report.fixed];
const leaks = report.findings.filter((finding) => finding.kind === 'leak');
const unfinished = report.rank_order.filter((index) => !report.processes[index].complete);
const hasBaseline = report.summary.new !== undefined;

/** @param {Finding} finding */
function mainSite(finding) {
  return finding.sites.length > 0 ? finding.sites[0].stack : 0;
}

/**
 * Held by a leak, or changed by a stray write.
 * @param {Finding} finding
 */
function bytesOf(finding) {
  return finding.damage.reduce((sum, damage) => sum + damage.changed, finding.bytes);
}
