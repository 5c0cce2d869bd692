/* With this in LD_PRELOAD, /dev/video0 is the emulated camera and real ones are hidden. Without
 * TEST_CAMERA_MODES there is no camera at all. */
#undef _FILE_OFFSET_BITS /* which would rename the functions defined here */
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/system/camera.h"

#define EXPORT __attribute__((visibility("default")))
#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool names_video_device(const char *path) {
    return strncmp(path, "/dev/video", strlen("/dev/video")) == 0;
}

/* Another character device stands in for the camera, and a missing file for the others. */
static const char *stand_in(const char *path) {
    if (!names_video_device(path))
        return path;
    return strcmp(path, "/dev/video0") == 0 && getenv("TEST_CAMERA_MODES") ? "/dev/null" : "";
}

/* v4l2src duplicates its descriptor. Nothing else applies ioctl or mmap to a timer. */
static bool is_camera(int descriptor) {
    char link[32];
    char target[32] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return descriptor >= 0 && readlink(link, target, sizeof target - 1) > 0 &&
           strcmp(target, "anon_inode:[timerfd]") == 0;
}

static int open_file(const char *path, int flags, mode_t mode) {
    if (!names_video_device(path) || !*stand_in(path))
        return openat(AT_FDCWD, stand_in(path), flags, mode);
    pthread_mutex_lock(&lock);
    int descriptor = camera_open();
    pthread_mutex_unlock(&lock);
    return descriptor;
}

EXPORT int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open_file(path, flags, mode);
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORT int stat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, stand_in(path), status, 0);
}

EXPORT int stat64(const char *path, struct stat64 *status) {
    return fstatat64(AT_FDCWD, stand_in(path), status, 0);
}

EXPORT int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (!is_camera(descriptor))
        return REAL(ioctl)(descriptor, request, argument);
    pthread_mutex_lock(&lock);
    /* Callers that hold the request in an int pass it sign-extended. */
    int failure = camera_control((unsigned)request, argument);
    pthread_mutex_unlock(&lock);
    if (failure)
        errno = failure;
    return failure ? -1 : 0;
}

EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int descriptor,
                    off64_t offset) {
    return REAL(mmap64)(address, size, protection, flags,
                        is_camera(descriptor) ? camera_memory() : descriptor, offset);
}
