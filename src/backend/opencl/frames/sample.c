#include "src/backend/opencl/frames/sample.h"

#include <string.h>

#include "src/backend/opencl/driver/step.h"
#include "src/backend/opencl/frames/cuda.h"
#include "src/backend/opencl/frames/frames.h"

/* As in sample.cl. A kernel's arguments may take only 1 KiB. */
#define SLOTS_AT_ONCE 16
enum { PICTURE = 2, SAMPLING, TRANSFORMS, BUFFERS };
G_STATIC_ASSERT(sizeof(DnnSampling) == 20 * sizeof(cl_int));

/* Samples that differ only in their frames' buffers and in their transforms. */
typedef struct {
    DnnClPicture picture;
    DnnSampling sampling; /* without a transform */
    float transforms[SLOTS_AT_ONCE][2][3];
    cl_mem buffers[SLOTS_AT_ONCE];
    cl_event ready[SLOTS_AT_ONCE];
    cl_uint count, n_ready;
} Launch;

static bool have_same_bits(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

/* False if the sample needs another launch. */
static bool add_sample(Launch *launch, const DnnSample *sample) {
    DnnClPicture picture = dnn_cl_describe_frame(sample->frame);
    DnnSampling sampling = sample->sampling;
    memset(sampling.transform, 0, sizeof sampling.transform);
    if (launch->count && (launch->count == SLOTS_AT_ONCE ||
                          !have_same_bits(&picture, &launch->picture, sizeof picture) ||
                          !have_same_bits(&sampling, &launch->sampling, sizeof sampling)))
        return false;
    launch->picture = picture;
    launch->sampling = sampling;
    memcpy(launch->transforms[launch->count], sample->sampling.transform,
           sizeof sampling.transform);
    launch->buffers[launch->count++] = sample->frame->device.buffer;
    if (sample->frame->device.ready)
        launch->ready[launch->n_ready++] = sample->frame->device.ready;
    return true;
}

static cl_int enqueue(DnnClRequest *request, int first_slot, const Launch *launch) {
    const DnnClStep *step = request->network->sample;
    DnnClFrameArgument arguments[BUFFERS + SLOTS_AT_ONCE] = {
        [PICTURE] = {sizeof launch->picture, &launch->picture},
        [SAMPLING] = {sizeof launch->sampling, &launch->sampling},
        [TRANSFORMS] = {sizeof launch->transforms, launch->transforms}};
    for (int i = 0; i < SLOTS_AT_ONCE; i++)
        arguments[BUFFERS + i] = (DnnClFrameArgument){sizeof(cl_mem), &launch->buffers[i]};
    cl_int status =
        dnn_cl_tensor_bind(dnn_cl_step_tensor(step, 0), request, first_slot, request->sample, 0);
    for (cl_uint i = PICTURE; i < G_N_ELEMENTS(arguments) && status == CL_SUCCESS; i++)
        status = clSetKernelArg(request->sample, i, arguments[i].size, arguments[i].value);
    size_t pixels = (size_t)launch->sampling.width * launch->sampling.height;
    size_t global[3] = {dnn_cl_round_up(pixels, step->group), 1, launch->count};
    return status != CL_SUCCESS
               ? status
               : clEnqueueNDRangeKernel(request->queue, request->sample, 3, NULL, global,
                                        (size_t[]){step->group, 1, 1}, launch->n_ready,
                                        launch->n_ready ? launch->ready : NULL, NULL);
}

gboolean dnn_cl_sample(DnnRequest *base, int first_slot, const DnnSample *samples, int count,
                       GError **error) {
    for (int i = 0; i < count; i++)
        if (samples[i].frame->device.arriving &&
            !dnn_cl_cuda_await(samples[i].frame->device.arriving, error))
            return FALSE;
    cl_int status = CL_SUCCESS;
    for (int next = 0; next < count && status == CL_SUCCESS;) {
        Launch launch = {0};
        int slot = first_slot + next;
        while (next < count && add_sample(&launch, &samples[next]))
            next++;
        status = enqueue((DnnClRequest *)base, slot, &launch);
    }
    return dnn_cl_check(status, "sampling a frame", error);
}
