// A backward pass runs on its caller's stream, but reads tensors that the forward ops may have
// written on others. These calls order the pass against each stream that may hold such work.
#pragma once

namespace rush::cuda {

// An autograd node is being recorded on the calling stream.
void note_autograd_stream();
// Makes the calling stream wait for the others.
void begin_backward();
// Makes the others wait for the calling stream, since they may reuse the saved tensors' memory.
void end_backward();

}  // namespace rush::cuda
