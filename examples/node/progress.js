const WIDTH = 30;

/** Redraws a bar on standard error, and ends its line after the last step. */
exports.showProgress = (done, total, loss) => {
  const bar = "█".repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH);
  const end = done === total ? "\n" : "";
  process.stderr.write(`\rTraining |${bar}| ${done}/${total}, loss ${loss.toFixed(4)}${end}`);
};
