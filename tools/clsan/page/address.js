// What the reader has chosen lives in the address, after the "#", so that it can be sent and survives a reload.
/* global byId */
/* exported chosen, choose, linkTo, followAddress, followLinks */

/** @type {(() => void)[]} */
const followers = [];
let choices = new URLSearchParams(location.hash.slice(1));
let nextWrite = 0;

/** @param {string} key */
function chosen(key) {
  return choices.get(key) || '';
}

/** @param {Record<string, string>} wanted */
function linkTo(wanted) {
  return `#${new URLSearchParams(Object.entries(wanted).filter(([, value]) => value))}`;
}

/**
 * Changes the address in place, and tells no follower. An empty value takes a choice back.
 * @param {Record<string, string>} changes
 */
function choose(changes) {
  const hash = linkTo({...Object.fromEntries(choices), ...changes});
  choices = new URLSearchParams(hash.slice(1));
  history.replaceState(null, '', hash);
  // Chromium ignores a page that does this too often.
  clearTimeout(nextWrite);
  if ((location.hash || '#') !== hash) nextWrite = setTimeout(() => choose({}), 1000);
}

/**
 * Calls `show` now, and whenever a link or the reader changes the address.
 * @param {() => void} show
 */
function followAddress(show) {
  followers.push(show);
  show();
}

function followLinks() {
  const follow = () => {
    choices = new URLSearchParams(location.hash.slice(1));
    followers.forEach((show) => show());
    reveal();
  };
  // Only once all parts are there is the page as long as it will be.
  const reveal = () => {
    const isFiltered = ['q', 'kind', 'baseline', 'process', 'cause'].some(chosen);
    const target = document.querySelector('.linked') || (chosen('site') ? byId('live') : isFiltered ? byId('findings') : null);
    if (target) target.scrollIntoView({block: 'start'});
  };
  if (chosen('finding') || chosen('site')) reveal();
  addEventListener('hashchange', follow);
  document.addEventListener('click', (event) => {
    const link = event.target instanceof Element && event.target.closest('a');
    if (!link || event.ctrlKey || event.metaKey) return;
    if (link.hash.includes('=')) {
      if (link.hash === location.hash) follow();
    } else {
      event.preventDefault();  // Going to a section must not lose the search.
      byId(link.hash.slice(1)).scrollIntoView();
    }
  });
}
