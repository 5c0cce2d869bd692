/* Tells ThreadSanitizer of the order that GLib and GStreamer keep between threads. They are not
 * instrumented, and lock by futexes and atomics, which it cannot see. Preloaded, this passes each
 * such call on and states the edge that the call guarantees, on that object alone. So a missing
 * lock is still reported. */
#pragma GCC visibility push(default)
#include <gst/gst.h>
#pragma GCC visibility pop
#include <dlfcn.h>

/* Weak, since the programs that a test starts inherit the preload but not the sanitizer. */
__attribute__((weak, visibility("default"))) void __tsan_acquire(void *address);
__attribute__((weak, visibility("default"))) void __tsan_release(void *address);

#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic address;                                                              \
        if (!address)                                                                              \
            address = dlsym(RTLD_NEXT, #name);                                                     \
        (__typeof__(&(name)))address;                                                              \
    })

static void *acquire(const volatile void *object) {
    if (__tsan_acquire && object)
        __tsan_acquire((void *)object);
    return (void *)object;
}

static void *release(const volatile void *object) {
    if (__tsan_release && object)
        __tsan_release((void *)object);
    return (void *)object;
}

#define ACQUIRES(name, Type)                                                                       \
    void(name)(Type object) {                                                                      \
        REAL(name)(object);                                                                        \
        acquire(object);                                                                           \
    }
#define ACQUIRES_IF_TRUE(name, Type)                                                               \
    gboolean(name)(Type object) {                                                                  \
        return REAL(name)(object) && acquire(object);                                              \
    }
#define RELEASES(name, Type)                                                                       \
    void(name)(Type object) {                                                                      \
        REAL(name)(release(object));                                                               \
    }

ACQUIRES(g_mutex_lock, GMutex *)
ACQUIRES_IF_TRUE(g_mutex_trylock, GMutex *)
RELEASES(g_mutex_unlock, GMutex *)
ACQUIRES(g_rec_mutex_lock, GRecMutex *)
ACQUIRES_IF_TRUE(g_rec_mutex_trylock, GRecMutex *)
RELEASES(g_rec_mutex_unlock, GRecMutex *)

void g_cond_wait(GCond *cond, GMutex *mutex) {
    REAL(g_cond_wait)(cond, release(mutex));
    acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end) {
    gboolean signalled = REAL(g_cond_wait_until)(cond, release(mutex), end);
    acquire(mutex);
    return signalled;
}

gboolean(g_once_init_enter)(volatile void *location) {
    gboolean first = REAL(g_once_init_enter)(location);
    acquire(location);
    return first;
}

void(g_once_init_leave)(volatile void *location, gsize result) {
    REAL(g_once_init_leave)(release(location), result);
}

void g_async_queue_push(GAsyncQueue *queue, gpointer data) {
    REAL(g_async_queue_push)(release(queue), data);
}

gpointer g_async_queue_pop(GAsyncQueue *queue) {
    gpointer data = REAL(g_async_queue_pop)(queue);
    acquire(queue);
    return data;
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout) {
    gpointer data = REAL(g_async_queue_timeout_pop)(queue, timeout);
    acquire(queue);
    return data;
}

/* Whoever drops the last reference comes after all who dropped theirs. */

gboolean g_atomic_ref_count_dec(gatomicrefcount *count) {
    return REAL(g_atomic_ref_count_dec)(release(count)) && acquire(count);
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(gpointer box) {
    clear_box(acquire(box));
}

void g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear) {
    clear_box = clear;
    REAL(g_atomic_rc_box_release_full)(release(box), clear ? acquire_and_clear : NULL);
}

/* These call their finalizers from within, so the count has to be read beforehand. */

void g_object_unref(gpointer object) {
    if (g_atomic_int_get(&((GObject *)release(object))->ref_count) == 1)
        acquire(object);
    REAL(g_object_unref)(object);
}

void gst_mini_object_unref(GstMiniObject *object) {
    if (GST_MINI_OBJECT_REFCOUNT_VALUE(release(object)) == 1)
        acquire(object);
    REAL(gst_mini_object_unref)(object);
}

gboolean gst_mini_object_is_writable(const GstMiniObject *object) {
    return REAL(gst_mini_object_is_writable)(object) && acquire(object);
}

GstMiniObject *gst_mini_object_make_writable(GstMiniObject *object) {
    return acquire(REAL(gst_mini_object_make_writable)(release(object)));
}

GstFlowReturn gst_buffer_pool_acquire_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                             GstBufferPoolAcquireParams *params) {
    GstFlowReturn flow = REAL(gst_buffer_pool_acquire_buffer)(pool, buffer, params);
    if (flow == GST_FLOW_OK)
        acquire(*buffer);
    return flow;
}
