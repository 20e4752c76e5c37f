/* global byId, followLinks, showVerdict, showFindings, showLastAlive, showLiveChart, showFlameGraph, showKeepGraph */
/* global showUnchecked, showProcesses */

function followTheme() {
  const root = document.documentElement.dataset;
  root.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  byId('theme').addEventListener('click', () => {
    root.theme = root.theme === 'dark' ? 'light' : 'dark';
  });
}

followTheme();
showVerdict();
showFindings();
showLastAlive();
showLiveChart();
showFlameGraph();
showKeepGraph();
showUnchecked();
showProcesses();
followLinks();
