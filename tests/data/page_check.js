// Appended to a report's page by the browser test. It uses the page as a reader would, and writes down what it sees.

const seen = [];
const all = (selector) => [...document.querySelectorAll(selector)];
const note = (name, value) => seen.push(`${name}=${value}`);
const rows = () => all('.finding .kind').map((kind) => kind.textContent).join();
const type = (text) => {
  all('input')[0].value = text;
  all('input')[0].dispatchEvent(new Event('input'));
};

note('rows', rows());
note('damage', all('.damage-picture .damage').length);
note('series', all('#live polygon').length > 0);
note('kept', all('#keeps .node').length);
note('injected', all('img, main script').length + (window.injected ? 1 : 0));
note('unreachable', all('[tabindex="-1"], [onclick]').length);
const theme = getComputedStyle(document.body).backgroundColor;
all('#theme')[0].click();
note('themes', getComputedStyle(document.body).backgroundColor !== theme);
if (all('input').length > 0) {
  all('.heading button')[2].click();
  note('by-bytes', rows());
  type('CACHE.cpp no-such-word');
  note('no-match', rows());
  type('filter.cpp past');
  note('match', rows());
  all('input')[0].blur();
  document.dispatchEvent(new KeyboardEvent('keydown', {key: '/'}));
  note('focus', document.activeElement.type);
  all('.flames button').slice(-1).forEach((frame) => frame.click());
  note('zoomed', document.activeElement.style.width);
}
document.body.replaceChildren(`\n${seen.join('\n')}\n`);
