// Pictures, loaded before they are needed.

/** @type {Map<number, HTMLImageElement>} */
const pictures = new Map();

/**
 * The seal keeps the browser's cache from showing another picture under a reused id.
 * @param {Assignment} assignment
 */
export const addressOf = (assignment) => `${assignment.image_url}?seal=${assignment.seal}`;

/** @param {HTMLImageElement} image */
export const hasLoaded = (image) => image.complete && image.naturalWidth > 0;

/**
 * One that failed is asked for again.
 * @param {Assignment} assignment
 */
export function pictureOf(assignment) {
  const known = pictures.get(assignment.id);
  if (known && (!known.complete || hasLoaded(known))) return known;
  const image = Object.assign(new Image(), { src: addressOf(assignment), decoding: "sync" });
  pictures.set(assignment.id, image);
  return image;
}

/**
 * Keep these, and let the others go.
 * @param {Assignment[]} assignments
 */
export function holdPictures(assignments) {
  for (const id of pictures.keys()) if (!assignments.some((assignment) => assignment.id === id)) pictures.delete(id);
  return assignments.map(pictureOf);
}
