// A way out of a node moves the focus to the node that it leads to.
document.querySelector(".diagram svg")?.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  const node = byId(link.getAttribute("href").slice(1));
  node.focus({ preventScroll: true });
  node.scrollIntoView({ block: "center", inline: "center" });
});
