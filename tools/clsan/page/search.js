// Which findings have all the words of a query, and where.
/* global report, frameName, exact, bytesOf */
/* exported search */

/**
 * Quotes keep words together. A rank is one word, and is not the start of a longer number.
 * @param {string} query
 */
function wordsOf(query) {
  return [...query.toLowerCase().matchAll(/"([^"]+)"|\brank\s+(\d+)\b|[^\s"]+/g)]
    .map(([word, quoted, rank]) => rank ? `rank ${rank} ` : (quoted || word).replace(/^rank \d+$/, '$& '));
}

/** What all processes share would match every finding, so of that only the names count. */
function processTexts() {
  const rests = report.processes.map((process) => [process.command, ...process.devices].join(' '));
  const differ = new Set(rests).size > 1;
  return report.processes.map((process, i) =>
    `${process.name} ${process.pid} ${differ ? rests[i] : (process.program || process.command.split(' ')[0]).replace(/.*\//, '')}`.toLowerCase());
}

/**
 * @param {string} word
 * @returns {(finding: Finding) => string|undefined} Where it has the word: "" if that is in plain view.
 */
function finderOf(word) {
  const has = (/** @type {string|undefined} */ text) => `${text || ''} `.toLowerCase().includes(word);
  const frames = report.frames.map((frame) => has(frame.function) || has(frame.name) || has(frameName(frame)) || has(frame.place));
  const stacks = report.stacks.map((stack) => has(stack.call) || stack.frames.some((index) => frames[index]));
  const processes = processTexts().map(has);
  const inStacks = (/** @type {{stack: number}[]} */ entries) => entries.some((entry) => stacks[entry.stack]);
  return (finding) => {
    const {kind, severity, baseline, message, hint, names, kernels, details} = finding;
    if ([kind, severity, baseline, message, hint, ...names, ...kernels, ...details, exact(finding.count), exact(bytesOf(finding))].some(has) ||
        inStacks(finding.sites)) return '';
    if (finding.accesses.some((access) => access.excerpt.some(has))) return "its kernel's source";
    if (inStacks(finding.history)) return 'its history';
    if (inStacks(finding.keeps)) return 'what it keeps alive';
    if (inStacks(finding.commands)) return 'where its queues were made';
    return finding.processes.some((index) => processes[index]) ? 'its processes' : undefined;
  };
}

/**
 * @param {Finding[]} findings @param {string} query
 * @returns {{finding: Finding, places: string[]}[]} With the places of words that are out of sight.
 */
function search(findings, query) {
  const finders = wordsOf(query).map(finderOf);
  return findings.flatMap((finding) => {
    const places = finders.map((find) => find(finding));
    return places.includes(undefined) ? [] : [{finding, places: [...new Set(places.flatMap((place) => place || []))]}];
  });
}
