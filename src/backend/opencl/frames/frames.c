/* Frames on the device: handing one to a kernel, and drawing. */
#include "src/backend/opencl/frames/frames.h"

#include <string.h>

#include "kernels/cpu/picture.h"
#include "src/backend/opencl/driver/program.h"

#define LARGEST_GROUP 64
#define PATCH_WORDS 5

static float site(int shift, bool cosited) {
    return cosited ? 0.5f : (float)(1 << shift) / 2;
}

DnnClPicture dnn_cl_describe_frame(const DnnFrame *frame) {
    const DnnPicture *picture = &frame->picture;
    DnnClPicture result = {.n_components = picture->n_components,
                           .left = picture->left,
                           .top = picture->top,
                           .width = picture->width,
                           .height = picture->height,
                           .mask = dnn_sample_mask(picture),
                           .is_big_endian = picture->is_big_endian,
                           .transfer = (cl_int)picture->transfer};
    for (int i = 0; i < picture->n_components; i++) {
        const DnnComponent *c = &picture->components[i];
        result.components[i] = (DnnClComponent){frame->device.plane_offsets[c->plane] + c->offset,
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

size_t dnn_cl_frame_group(const DnnClBackend *backend) {
    size_t limit = MIN(LARGEST_GROUP, backend->context->device.max_group);
    return (size_t)1 << g_bit_nth_msf(limit, -1);
}

cl_kernel dnn_cl_frame_kernel_new(DnnClBackend *backend, const char *file, const char *defines,
                                  const char *name, GError **error) {
    g_autofree char *options =
        g_strdup_printf(" -DGROUP=%zu%s", dnn_cl_frame_group(backend), defines);
    cl_program program = dnn_cl_program_get(backend->context, file, options, error);
    return program ? dnn_cl_kernel_new(program, name, error) : NULL;
}

cl_int dnn_cl_launch_on_frame(cl_command_queue queue, const DnnFrame *frame,
                              const DnnClFrameLaunch *launch, cl_event *done) {
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < launch->n_arguments && status == CL_SUCCESS; i++)
        status = clSetKernelArg(launch->kernel, i, launch->arguments[i].size,
                                launch->arguments[i].value);
    if (status != CL_SUCCESS)
        return status;
    cl_event ready = frame->device.ready;
    size_t global[3] = {dnn_cl_round_up(launch->global[0], launch->group), launch->global[1],
                        launch->global[2]};
    return clEnqueueNDRangeKernel(queue, launch->kernel, 3, NULL, global,
                                  (size_t[]){launch->group, 1, 1}, ready ? 1 : 0,
                                  ready ? &ready : NULL, done);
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

gboolean dnn_cl_blend(DnnBackend *base, DnnFrame *frame, const DnnPatch *patches, int n_patches,
                      GError **error) {
    DnnClBackend *backend = (DnnClBackend *)base;
    cl_int4 area = visible_bounds(&frame->picture, patches, n_patches);
    if (area.s[0] >= area.s[2] || area.s[1] >= area.s[3])
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&backend->lock);
    if (!backend->blend_kernel)
        backend->blend_kernel =
            dnn_cl_frame_kernel_new(backend, "frames/blend.cl", "", "blend", error);
    if (!backend->blend_kernel)
        return FALSE;

    g_autoptr(GArray) words = pack_patches(patches, n_patches);
    cl_mem data =
        dnn_cl_buffer_new(backend->context, words->len * sizeof(cl_int), words->data, error);
    if (!data)
        return FALSE;
    base->uploaded += words->len * sizeof(cl_int);
    DnnClPicture picture = dnn_cl_describe_frame(frame);
    const DnnClFrameArgument arguments[] = {{sizeof(cl_mem), &frame->device.buffer},
                                            {sizeof picture, &picture},
                                            {sizeof(cl_mem), &data},
                                            {sizeof n_patches, &n_patches},
                                            {sizeof area, &area}};
    const DnnClFrameLaunch launch = {
        .kernel = backend->blend_kernel,
        .arguments = arguments,
        .n_arguments = G_N_ELEMENTS(arguments),
        .global = {area.s[2] - area.s[0], area.s[3] - area.s[1], picture.n_components},
        .group = dnn_cl_frame_group(backend)};
    cl_int status = dnn_cl_launch_on_frame(backend->context->queue, frame, &launch, NULL);
    clReleaseMemObject(data);
    return dnn_cl_check(status, "drawing on a frame", error);
}
