/* Frames on the device: sampling and drawing. */
#include <string.h>

#include "src/backend/opencl/program.h"
#include "src/backend/opencl/step.h"

#define BLEND_GROUP 64
#define PATCH_WORDS 5

/* `Component` and `Picture` in picture.cl. */
typedef struct {
    cl_uint offset;
    cl_int step, stride, shift_x, shift_y;
    cl_float site_x, site_y;
} DeviceComponent;

typedef struct {
    DeviceComponent components[3];
    cl_int n_components, left, top, width, height;
    cl_float to_rgb[3][4], from_rgb[3][4];
} DevicePicture;

G_STATIC_ASSERT(sizeof(DnnSampling) == 17 * sizeof(cl_int)); /* as `Sampling` in sample.cl */

static float site(int shift, bool cosited) {
    return cosited ? 0.5f : (float)(1 << shift) / 2;
}

static DevicePicture describe(const DnnFrame *frame) {
    const DnnPicture *picture = &frame->picture;
    DevicePicture result = {.n_components = picture->n_components,
                            .left = picture->left,
                            .top = picture->top,
                            .width = picture->width,
                            .height = picture->height};
    for (int i = 0; i < picture->n_components; i++) {
        const DnnComponent *c = &picture->components[i];
        result.components[i] = (DeviceComponent){frame->device.plane_offsets[c->plane] + c->offset,
                                                 c->step,
                                                 c->stride,
                                                 c->shift_x,
                                                 c->shift_y,
                                                 site(c->shift_x, c->cosited_x),
                                                 site(c->shift_y, c->cosited_y)};
    }
    memcpy(result.to_rgb, picture->to_rgb, sizeof result.to_rgb);
    memcpy(result.from_rgb, picture->from_rgb, sizeof result.from_rgb);
    return result;
}

typedef struct {
    size_t size;
    const void *value;
} Argument;

/* Sets the arguments from `first` on and launches, once the frame is ready. */
static cl_int launch_on_frame(cl_command_queue queue, cl_kernel kernel, const DnnFrame *frame,
                              cl_uint first, const Argument *arguments, cl_uint n_arguments,
                              const size_t global[3], size_t group) {
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < n_arguments && status == CL_SUCCESS; i++)
        status = clSetKernelArg(kernel, first + i, arguments[i].size, arguments[i].value);
    cl_event ready = frame->device.ready;
    size_t rounded[3] = {dnn_round_up(global[0], group), global[1], global[2]};
    return status != CL_SUCCESS
               ? status
               : clEnqueueNDRangeKernel(queue, kernel, 3, NULL, rounded, (size_t[]){group, 1, 1},
                                        ready ? 1 : 0, ready ? &ready : NULL, NULL);
}

gboolean dnn_cl_sample(DnnRequest *base, int slot, const DnnFrame *frame,
                       const DnnSampling *sampling, GError **error) {
    DnnClRequest *request = (DnnClRequest *)base;
    const DnnClStep *step = request->network->sample;
    DevicePicture picture = describe(frame);
    const Argument arguments[] = {{sizeof(cl_mem), &frame->device.buffer},
                                  {sizeof picture, &picture},
                                  {sizeof *sampling, sampling}};
    cl_int status = dnn_cl_tensor_bind(&g_array_index(step->tensors, DnnClTensor, 0), request, slot,
                                       request->sample, 0);
    if (status == CL_SUCCESS)
        status = launch_on_frame(
            request->queue, request->sample, frame, 2, arguments, G_N_ELEMENTS(arguments),
            (size_t[]){(size_t)sampling->width * sampling->height, 1, 1}, step->group);
    return dnn_cl_check(status, "sampling a frame", error);
}

/* The `data` of blend.cl. */
static GArray *pack_patches(const DnnPatch *patches, int n_patches) {
    GArray *words = g_array_new(FALSE, FALSE, sizeof(cl_int));
    int start = n_patches * PATCH_WORDS;
    for (const DnnPatch *patch = patches; patch < patches + n_patches; patch++) {
        cl_int header[PATCH_WORDS] = {patch->x, patch->y, patch->width, patch->height, start};
        g_array_append_vals(words, header, PATCH_WORDS);
        start += patch->width * patch->height;
    }
    for (const DnnPatch *patch = patches; patch < patches + n_patches; patch++)
        g_array_append_vals(words, patch->pixels, patch->width * patch->height);
    return words;
}

static cl_int4 visible_bounds(const DnnPicture *picture, const DnnPatch *patches, int n_patches) {
    cl_int4 area = {{picture->width, picture->height, 0, 0}};
    for (const DnnPatch *patch = patches; patch < patches + n_patches; patch++) {
        area.s[0] = MIN(area.s[0], MAX(patch->x, 0));
        area.s[1] = MIN(area.s[1], MAX(patch->y, 0));
        area.s[2] = MAX(area.s[2], MIN(patch->x + patch->width, picture->width));
        area.s[3] = MAX(area.s[3], MIN(patch->y + patch->height, picture->height));
    }
    return area;
}

static gboolean make_blend_kernel(DnnClBackend *backend, size_t group, GError **error) {
    g_autofree char *defines = g_strdup_printf(" -DGROUP=%zu", group);
    cl_program program = dnn_cl_program_get(backend->context, "blend.cl", defines, error);
    backend->blend_kernel = program ? dnn_cl_kernel_new(program, "blend", error) : NULL;
    return backend->blend_kernel != NULL;
}

gboolean dnn_cl_blend(DnnBackend *base, DnnFrame *frame, const DnnPatch *patches, int n_patches,
                      GError **error) {
    DnnClBackend *backend = (DnnClBackend *)base;
    size_t group = MIN(BLEND_GROUP, backend->context->device.max_group);
    cl_int4 area = visible_bounds(&frame->picture, patches, n_patches);
    if (area.s[0] >= area.s[2] || area.s[1] >= area.s[3])
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&backend->lock);
    if (!backend->blend_kernel && !make_blend_kernel(backend, group, error))
        return FALSE;

    g_autoptr(GArray) words = pack_patches(patches, n_patches);
    cl_mem data =
        dnn_cl_buffer_new(backend->context, words->len * sizeof(cl_int), words->data, error);
    if (!data)
        return FALSE;
    base->uploaded += words->len * sizeof(cl_int);
    DevicePicture picture = describe(frame);
    const Argument arguments[] = {{sizeof(cl_mem), &frame->device.buffer},
                                  {sizeof picture, &picture},
                                  {sizeof(cl_mem), &data},
                                  {sizeof n_patches, &n_patches},
                                  {sizeof area, &area}};
    size_t global[3] = {area.s[2] - area.s[0], area.s[3] - area.s[1], picture.n_components};
    cl_int status = launch_on_frame(backend->context->queue, backend->blend_kernel, frame, 0,
                                    arguments, G_N_ELEMENTS(arguments), global, group);
    clReleaseMemObject(data);
    return dnn_cl_check(status, "drawing on a frame", error);
}
