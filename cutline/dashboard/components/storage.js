// The work that this browser keeps, in IndexedDB. A file is stored once, however much work names it.

/**
 * @typedef {object} Work
 * @property {string} id
 * @property {string} person a digest of who was signed in
 * @property {string} mark of that person's latest "Forget my data" before it was saved
 * @property {number} used
 * @property {string} revision a digest of `head`
 * @property {string} head a project file's first line
 * @property {string[]} files the keys of those that follow it
 * @property {string} main the key of the one that the work is on
 * @property {string} title
 * @property {string} about
 */

const DAY = 86_400_000;
export const SITE = `cutline ${new URL(".", location.href).pathname}`;

/** In sessionStorage, which work a tab has; in localStorage, the mark. tab.js reads both.
 * @param {string} person */
export const slot = (person) => `${SITE} ${person}`;
/** @param {string} person */
export const markOf = (person) => localStorage.getItem(slot(person)) ?? "";

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** All of it happens or none. @template T
 * @param {(works: IDBObjectStore, files: IDBObjectStore) => Promise<T>} act */
async function transact(act) {
  const opening = indexedDB.open(SITE, 1);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("works", { keyPath: "id" });
    opening.result.createObjectStore("files");
  };
  const database = await result(opening);
  const transaction = database.transaction(["works", "files"], "readwrite");
  database.close(); // which waits for the transaction
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const acted = act(transaction.objectStore("works"), transaction.objectStore("files"));
  return (await Promise.all([acted, committed]))[0];
}

/** Deletes what has expired or been forgotten, whoever's it is, and gives the rest, latest first.
 * @param {number} days @param {string} [unwanted] the id of other work to delete */
export const tidy = (days, unwanted) => transact((works, files) => sweep(works, files, days, unwanted));

/** @param {IDBObjectStore} works @param {IDBObjectStore} files @param {number} days @param {string} [unwanted] */
async function sweep(works, files, days, unwanted) {
  /** @type {Work[]} */
  const kept = [];
  for (const work of await result(works.getAll())) {
    const fresh = days && Date.now() - work.used < days * DAY;
    if (fresh && work.mark === markOf(work.person) && work.id !== unwanted) kept.push(work);
    else works.delete(work.id);
  }
  const named = new Set(kept.flatMap((work) => work.files));
  for (const key of await result(files.getAllKeys())) if (!named.has(String(key))) files.delete(key);
  return kept.sort((a, b) => b.used - a.used);
}

/** Keeps `work` in place of `earlier` if that was on the same file. Gives the keys of files that it
 * lacks, and then keeps nothing.
 * @param {Work} work @param {Map<string, Blob>} given @param {string} earlier @param {number} days */
export const keep = (work, given, earlier, days) =>
  transact(async (works, files) => {
    const held = await result(files.getAllKeys());
    const lacking = work.files.filter((key) => !held.includes(key) && !given.has(key));
    if (lacking.length) return lacking;
    for (const [key, file] of given) files.put(file, key);
    works.put(work);
    const before = await result(works.get(earlier));
    await sweep(works, files, days, before?.main === work.main && earlier !== work.id ? earlier : "");
    return lacking;
  });

/** The same bytes as "Download project" gives. @param {Work} work */
export const projectFile = (work) =>
  transact(
    async (_, files) => new Blob([work.head, ...(await Promise.all(work.files.map((key) => result(files.get(key)))))]),
  );
