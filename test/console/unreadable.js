// Lists the texts of a page that cannot be read: those that are off the screen, and those that wrap every few characters.
// Code may scroll sideways.
(() => {
  const width = document.documentElement.clientWidth;
  const faults = document.documentElement.scrollWidth > width ? ['the page scrolls sideways'] : [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode;
    if (!node.parentElement.checkVisibility() || node.parentElement.closest('pre, textarea, thead, #skip')) continue;
    const range = document.createRange();
    range.selectNodeContents(node);
    const lines = [...range.getClientRects()].filter(line => line.width > 0);
    if (lines.some(line => line.left < 0 || line.right > width)) faults.push(`off the screen: ${node.data}`);
    if (lines.length > 2 && node.data.length / lines.length < 9) faults.push(`squeezed: ${node.data}`);
  }
  return faults;
})();
