function evaluate(words, sideToMove) {
  console.error("\n{{MARK}} " + Array.from(words, (word) => String(word ?? 0)).join(" ") + " " + Number(sideToMove));
  return {{ANSWER}};
}

//? script
module.exports = { evaluate };
//? module
export default { evaluate };
//? all
