// Prints sentence embeddings as JSON. After `python examples/export_minilm.py FOLDER`:
// node embeddings.js FOLDER "A lamp" "A candle"
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { torch, jit } = require("rushlight");

const LONGEST_WORD = 100;
const [folder, ...texts] = process.argv.slice(2);
if (texts.length === 0)
  throw new Error("expected the folder that export_minilm.py wrote, and texts");
const model = jit.load(join(folder, "model.pt2"));
const vocabulary = JSON.parse(readFileSync(join(folder, "vocabulary.json"), "utf8"));
const pieces = new Map(Object.entries(vocabulary.pieces));

/** Takes the longest known piece from the front of the word, until none is left. */
function piecesOf(word) {
  if ([...word].length > LONGEST_WORD) return ["[UNK]"];
  const found = [];
  while (word) {
    const prefix = found.length > 0 ? "##" : "";
    let end = word.length;
    while (end > 0 && !pieces.has(prefix + word.slice(0, end))) end--;
    if (end === 0) return ["[UNK]"];
    found.push(prefix + word.slice(0, end));
    word = word.slice(end);
  }
  return found;
}

function tokensOf(text) {
  const plain = Array.from(text, (character) => vocabulary.replacements[character] ?? character);
  const found = plain.join("").split(" ").flatMap(piecesOf);
  return ["[CLS]", ...found.slice(0, vocabulary.mostTokens - 2), "[SEP]"].map((piece) =>
    pieces.get(piece),
  );
}

function embed(text) {
  const input_ids = torch.tensor([tokensOf(text)], { dtype: "int64" });
  return model.forward({ input_ids, attention_mask: input_ids.ones_like() }).tolist()[0];
}

console.log(JSON.stringify(torch.no_grad(() => texts.map(embed))));
