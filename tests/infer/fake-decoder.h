/* `fakedecoder`, a source that negotiates as nvh264dec does: CUDA memory wherever downstream lists
 * it. Its NV12 frames have the colours of rig_color_of(). In CUDA memory their rows are padded. */
#pragma once

#include <gst/gst.h>
#include <stdatomic.h>

typedef struct {
    atomic_int cuda_frames, system_frames;
    atomic_int host_maps; /* of CUDA memory */
    int device;           /* what it answers when asked for its card */
    int grows_at;         /* the first frame of a larger size; 0: none */
    void (*before_frame)(int number);
} FakeDecoderState;

extern FakeDecoderState fake_decoder;

void fake_decoder_register(void);
