# The registry: every op's signature, meaning, gradient and doc. docs/registry.md describes the keys
# and the expression language.

- include: ops/arithmetic.yaml
- include: ops/rounding.yaml
- include: ops/bitwise.yaml
- include: ops/complex.yaml
- include: ops/elementary.yaml
- include: ops/comparison.yaml
- include: ops/reductions.yaml
- include: ops/norms.yaml
- include: ops/rowwise.yaml
- include: ops/views.yaml
- include: ops/copies.yaml
- include: ops/indexing.yaml
- include: ops/creation.yaml
- include: ops/random.yaml
- include: ops/matmul.yaml
- include: ops/sorting.yaml
- include: ops/linalg.yaml
- include: ops/exported.yaml
- include: ops/nn.yaml
- include: ops/losses.yaml
- include: ops/activations.yaml
- include: ops/convolution.yaml
- include: ops/pooling.yaml
- include: ops/normalization.yaml
- include: ops/attention.yaml
- include: ops/recurrent.yaml
- include: ops/optimizers.yaml
