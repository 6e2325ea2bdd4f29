// The member of a front that is picked, in the table or in the chart, is ringed and shows its program.
for (const section of document.querySelectorAll("section:has([data-member])")) {
  const radios = new Map([...section.querySelectorAll("[type=radio]")].map((radio) => [radio.value, radio]));
  const dots = [...section.querySelectorAll("circle")].filter((dot) => radios.has(dot.textContent));
  section.onchange = () => {
    const picked = section.querySelector(":checked").value;
    for (const panel of section.querySelectorAll("[data-member]")) panel.hidden = panel.dataset.member !== picked;
    for (const dot of dots) if (dot.classList.toggle("picked", dot.textContent === picked)) dot.parentNode.append(dot);
  };
  for (const dot of dots) {
    dot.classList.add("member");
    dot.onclick = () => {
      radios.get(dot.textContent).click();
      radios.get(dot.textContent).focus();
    };
  }
  section.onchange();
}
