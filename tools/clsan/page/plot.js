// Quantities over the time of the run. The labels are HTML, so they keep their size in any window.
/* global report, html, svg, rounded, duration */
/* exported plot, sparkline, peakOf */

const PLOT_HEIGHT = 100;

/** @param {Point[]} points @param {Measure} measure */
function peakOf(points, measure) {
  return points.reduce((peak, point) => Math.max(peak, point[measure.column]), 0);
}

/** @param {Point[]} points @param {Measure} measure @param {number} top */
function outline(points, measure, top) {
  const steps = points.map((point) => `H${point[0]}V${PLOT_HEIGHT * (1 - point[measure.column] / top)}`);
  return `M${points.length > 0 ? points[0][0] : 0},${PLOT_HEIGHT}${steps.join('')}H${report.chart.steps}`;
}

/** @param {Record<string, string>} attributes @param {Child[]} shapes */
function canvas(attributes, ...shapes) {
  return svg('svg', {viewBox: `0 0 ${report.chart.steps} ${PLOT_HEIGHT}`, preserveAspectRatio: 'none', ...attributes}, ...shapes);
}

/**
 * To its own scale.
 * @param {Point[]} points @param {Measure} measure @param {string} color
 */
function sparkline(points, measure, color) {
  return canvas({class: 'sparkline', 'aria-hidden': 'true'},
    svg('path', {class: 'curve', style: `stroke: ${color}`, d: outline(points, measure, peakOf(points, measure) || 1)}));
}

/**
 * The least round number that is not below the peak, and whose half is whole.
 * @param {number} peak
 */
function axisTop(peak) {
  const power = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((factor) => Math.round(factor * power)).find((top) => top >= peak && top % 2 === 0) || peak;
}

/** @param {Line[]} lines One alone is filled. @param {Measure} measure */
function plot(lines, measure) {
  const top = axisTop(Math.max(0, ...lines.map((line) => peakOf(line.points, measure))));
  const shares = [0, 0.5, 1];
  const curves = lines.map(({points, color, name, choose}) => {
    const d = outline(points, measure, top);
    const curve = svg('g', {class: choose ? 'site' : ''}, svg('title', {}, name), svg('path', {class: 'curve', style: `stroke: ${color}`, d}), svg('path', {class: 'reach', d}));
    if (choose) curve.addEventListener('click', choose);
    return curve;
  });
  return html('figure', {class: 'plot'},
    html('div', {class: 'y-axis'}, ...shares.map((share) => html('span', {}, rounded(top * (1 - share), measure)))),
    canvas({role: 'img', 'aria-label': `Live ${measure.noun}s over time`},
      lines.length === 1 ? svg('path', {class: 'area', d: `${outline(lines[0].points, measure, top)}V${PLOT_HEIGHT}Z`}) : '',
      ...shares.map((share) => svg('path', {class: 'grid', d: `M0,${PLOT_HEIGHT * share}H${report.chart.steps}`})),
      ...curves.reverse()),
    html('div', {class: 'x-axis'}, ...shares.map((share) => html('span', {}, duration(report.chart.steps * report.chart.step_ms * share)))));
}
