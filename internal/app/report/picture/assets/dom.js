const byId = (id) => document.getElementById(id);

// element takes text as text, never as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const copiedShownMs = 2000;

// copyable shows text that can be selected, with a button that copies it. For no text it shows nothing.
function copyable(text) {
  if (!text) return "";
  const code = element("code", "", text);
  const button = element("button", "", "Copy");
  button.ariaLabel = `Copy ${text}`;
  let reset;
  button.addEventListener("click", async () => {
    // Over plain HTTP a page has no clipboard, and the selection is all that it can offer.
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
    clearTimeout(reset);
    reset = setTimeout(() => (button.textContent = "Copy"), copiedShownMs);
  });
  return element("div", "copyable", code, button);
}
