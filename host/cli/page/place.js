// Where the reader is, kept in the address.

/** @type {() => Place} */
export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Place} place */
export function link(place) {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
}

/**
 * Changes the address without adding to the history, which a held key would flood.
 * @param {Place} place
 */
export function note(place) {
  try {
    history.replaceState(null, "", link(place));
  } catch {
    // Safari refuses when it is asked too often, and the next change catches up.
  }
}
