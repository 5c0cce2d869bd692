#include "tests/system/camera.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define MAX_MODES 8
#define MAX_BUFFERS 8
#define BUFFER_SPACING (16 << 20)

typedef struct {
    __u32 fourcc, width, height, fps;
    char file[1024];
} Mode;

static struct {
    Mode modes[MAX_MODES];
    __u32 n_modes;
    const Mode *mode;
    int timer, memory;
    __u32 n_buffers;
    __u32 queue[MAX_BUFFERS];
    __u32 n_queued;
    __u32 sequence;
} camera;

static void read_modes(char *text) {
    while (*text && camera.n_modes < MAX_MODES) {
        Mode *mode = &camera.modes[camera.n_modes++];
        mode->fourcc = v4l2_fourcc(text[0], text[1], text[2], text[3]);
        mode->width = strtoul(text + 4, &text, 10);
        mode->height = strtoul(text + 1, &text, 10);
        mode->fps = strtoul(text, &text, 10);
        int length = (int)strcspn(++text, ",");
        snprintf(mode->file, sizeof mode->file, "%.*s", length, text);
        text += length + (text[length] == ',');
    }
}

int camera_open(void) {
    char *modes = getenv("TEST_CAMERA_MODES");
    if (!camera.mode && modes) {
        read_modes(modes);
        camera.mode = camera.modes;
        camera.memory = memfd_create("camera", MFD_CLOEXEC);
        camera.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
        if (ftruncate(camera.memory, (off_t)MAX_BUFFERS * BUFFER_SPACING) != 0)
            return -1;
    }
    return camera.mode ? dup(camera.timer) : -1;
}

int camera_memory(void) {
    return camera.memory;
}

/* The nth mode of a format, at a size unless the width is 0. */
static const Mode *find_mode(__u32 nth, __u32 fourcc, __u32 width, __u32 height) {
    for (const Mode *mode = camera.modes; mode < camera.modes + camera.n_modes; mode++)
        if (mode->fourcc == fourcc &&
            (!width || (mode->width == width && mode->height == height)) && !nth--)
            return mode;
    return NULL;
}

static int describe_device(struct v4l2_capability *device) {
    __u32 abilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
    *device = (struct v4l2_capability){.driver = "emulated",
                                       .card = "Test camera",
                                       .capabilities = abilities | V4L2_CAP_DEVICE_CAPS,
                                       .device_caps = abilities};
    return 0;
}

static int list_format(struct v4l2_fmtdesc *format) {
    __u32 nth = format->index;
    for (const Mode *mode = camera.modes; mode < camera.modes + camera.n_modes; mode++) {
        if (format->type == V4L2_BUF_TYPE_VIDEO_CAPTURE &&
            mode == find_mode(0, mode->fourcc, 0, 0) && !nth--) {
            format->pixelformat = mode->fourcc;
            format->flags = mode->fourcc == V4L2_PIX_FMT_MJPEG ? V4L2_FMT_FLAG_COMPRESSED : 0;
            return 0;
        }
    }
    return EINVAL;
}

static int list_size(struct v4l2_frmsizeenum *size) {
    const Mode *mode = find_mode(size->index, size->pixel_format, 0, 0);
    if (!mode)
        return EINVAL;
    size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
    size->discrete = (struct v4l2_frmsize_discrete){mode->width, mode->height};
    return 0;
}

static int list_interval(struct v4l2_frmivalenum *interval) {
    const Mode *mode =
        find_mode(interval->index, interval->pixel_format, interval->width, interval->height);
    if (!mode)
        return EINVAL;
    interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
    interval->discrete = (struct v4l2_fract){1, mode->fps};
    return 0;
}

/* A driver answers a request that it cannot meet with one that it can. */
static int settle_format(unsigned long request, struct v4l2_format *format) {
    struct v4l2_pix_format *pixels = &format->fmt.pix;
    const Mode *mode = find_mode(0, pixels->pixelformat, pixels->width, pixels->height);
    if (!mode)
        mode = find_mode(0, pixels->pixelformat, 0, 0);
    if (!mode || request == VIDIOC_G_FMT)
        mode = camera.mode;
    if (request == VIDIOC_S_FMT)
        camera.mode = mode;
    *pixels = (struct v4l2_pix_format){
        .width = mode->width,
        .height = mode->height,
        .pixelformat = mode->fourcc,
        .field = V4L2_FIELD_NONE,
        .bytesperline = mode->fourcc == V4L2_PIX_FMT_YUYV ? 2 * mode->width : 0,
        .sizeimage = 2 * mode->width * mode->height,
        .colorspace = V4L2_COLORSPACE_SRGB,
    };
    return 0;
}

static int describe_rate(struct v4l2_streamparm *stream) {
    stream->parm.capture = (struct v4l2_captureparm){.capability = V4L2_CAP_TIMEPERFRAME,
                                                     .timeperframe = {1, camera.mode->fps}};
    return 0;
}

static int request_buffers(struct v4l2_requestbuffers *buffers) {
    if (buffers->memory != V4L2_MEMORY_MMAP)
        return EINVAL;
    if (buffers->count > MAX_BUFFERS)
        buffers->count = MAX_BUFFERS;
    camera.n_buffers = buffers->count;
    camera.n_queued = 0;
    return 0;
}

static int describe_buffer(struct v4l2_buffer *buffer) {
    buffer->length = 2 * camera.mode->width * camera.mode->height;
    buffer->m.offset = buffer->index * BUFFER_SPACING;
    buffer->flags = V4L2_BUF_FLAG_MAPPED | V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    buffer->field = V4L2_FIELD_NONE;
    return buffer->index < camera.n_buffers ? 0 : EINVAL;
}

static int queue_buffer(struct v4l2_buffer *buffer) {
    if (describe_buffer(buffer) != 0 || camera.n_queued == camera.n_buffers)
        return EINVAL;
    camera.queue[camera.n_queued++] = buffer->index;
    buffer->flags |= V4L2_BUF_FLAG_QUEUED;
    return 0;
}

/* Anew each time, since an overlay draws in the buffer. */
static int expose(struct v4l2_buffer *buffer) {
    void *frame =
        mmap(NULL, buffer->length, PROT_WRITE, MAP_SHARED, camera.memory, buffer->m.offset);
    int file = open(camera.mode->file, O_RDONLY | O_CLOEXEC);
    ssize_t size = read(file, frame, buffer->length);
    close(file);
    munmap(frame, buffer->length);
    buffer->bytesused = size;
    return size > 0 ? 0 : EIO;
}

static int dequeue_buffer(struct v4l2_buffer *buffer) {
    __u64 frames_due = 0;
    if (!camera.n_queued || read(camera.timer, &frames_due, sizeof frames_due) < 0)
        return EAGAIN;
    buffer->index = camera.queue[0];
    memmove(camera.queue, camera.queue + 1, --camera.n_queued * sizeof *camera.queue);
    describe_buffer(buffer);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    buffer->sequence = camera.sequence++;
    return expose(buffer);
}

static int stream(int on) {
    struct timespec period = {0, on ? 999999999 / camera.mode->fps : 0};
    if (!on)
        camera.n_queued = 0;
    return timerfd_settime(camera.timer, 0, &(struct itimerspec){period, period}, NULL) ? errno : 0;
}

int camera_control(unsigned long request, void *argument) {
    switch (request) {
    case VIDIOC_QUERYCAP:
        return describe_device(argument);
    case VIDIOC_ENUMINPUT:
        ((struct v4l2_input *)argument)->type = V4L2_INPUT_TYPE_CAMERA;
        return ((struct v4l2_input *)argument)->index ? EINVAL : 0;
    case VIDIOC_G_INPUT:
    case VIDIOC_S_INPUT:
        *(int *)argument = 0;
        return 0;
    case VIDIOC_ENUM_FMT:
        return list_format(argument);
    case VIDIOC_ENUM_FRAMESIZES:
        return list_size(argument);
    case VIDIOC_ENUM_FRAMEINTERVALS:
        return list_interval(argument);
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
    case VIDIOC_TRY_FMT:
        return settle_format(request, argument);
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        return describe_rate(argument);
    case VIDIOC_REQBUFS:
        return request_buffers(argument);
    case VIDIOC_QUERYBUF:
        return describe_buffer(argument);
    case VIDIOC_QBUF:
        return queue_buffer(argument);
    case VIDIOC_DQBUF:
        return dequeue_buffer(argument);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return stream(request == VIDIOC_STREAMON);
    case VIDIOC_QUERYCTRL:
        return EINVAL;
    default:
        return ENOTTY;
    }
}
