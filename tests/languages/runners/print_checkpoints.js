// Prints each checkpoint's contents, or the message of its error, as a line of JSON.
const { torch } = require("rushlight");

function describeValue(key) {
  const value = this[key];
  if (!(value instanceof torch.Tensor)) return value;
  return { shape: value.shape, elements: value.flatten().tolist() };
}

for (const path of process.argv.slice(2)) {
  try {
    console.log(JSON.stringify(torch.load(path), describeValue));
  } catch (error) {
    console.log(JSON.stringify(error.message));
  }
}
