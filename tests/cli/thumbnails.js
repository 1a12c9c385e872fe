// Added to a report's page by thumbnails.rs. It writes down what the browser made of each thumbnail.
addEventListener("load", () => {
  const seen = [...document.querySelectorAll(".figures figure")].map((figure) => {
    const image = figure.querySelector("img");
    const size = [image.naturalWidth, image.naturalHeight];
    const context = new OffscreenCanvas(...size).getContext("2d");
    context.drawImage(image, 0, 0);
    const pixels = context.getImageData(0, 0, ...size).data;
    const hasOutline = new Uint32Array(pixels.buffer).includes(0xffff00ff);
    return { size, hasOutline, corner: [...pixels.slice(0, 3)], caption: figure.textContent };
  });
  document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) }));
});
