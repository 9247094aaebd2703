// `resume` of test_resuming.py, in JavaScript: STEPS OPTIMISER...
const { torch, nn, optim } = require("rushlight");

class Model extends nn.Module {
  features = new nn.Sequential(
    ...[new nn.Conv2d(1, 4, 3), new nn.Tanh(), new nn.BatchNorm2d(4)],
    ...[new nn.Flatten(), new nn.Dropout()],
  );
  scale = new nn.Parameter(torch.ones([3]));
  head = new nn.Linear(36, 3);
}

const [steps, ...kinds] = process.argv.slice(2);
for (const kind of kinds) {
  const model = new Model();
  const parameters = model.parameters();
  const optimizer = new optim[kind](parameters.slice(0, 3));
  optimizer.add_param_group({ params: parameters.slice(3) });
  const saved = torch.load(`${kind}.pt`);
  model.load_state_dict(saved.model);
  optimizer.load_state_dict(saved.optimizer);
  torch.set_rng_state(saved.rng);
  for (let step = 0; step < steps; step++) {
    torch.scope(() => {
      const scores = model.head.forward(model.features.forward(torch.randn([8, 1, 5, 5])));
      const classes = torch.randint(0, 3, [8], { dtype: "int64" });
      optimizer.zero_grad();
      nn.functional.cross_entropy(scores.mul(model.scale), classes).backward();
      nn.utils.clip_grad_norm_(parameters, 2);
      optimizer.step();
    });
  }
  const rng = torch.get_rng_state();
  torch.save({ model: model.state_dict(), optimizer: optimizer.state_dict(), rng }, `${kind}.pt`);
}
