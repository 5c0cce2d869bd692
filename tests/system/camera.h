/* An emulated V4L2 webcam with memory-mapped buffers, which shows one picture over and over.
 *
 * TEST_CAMERA_MODES lists its modes, separated by commas, as "FOURCC WIDTHxHEIGHT FPS FILE". The
 * file holds one frame: YUYV samples, or a JPEG for MJPG. */
#pragma once

/* Returns a descriptor that polls as readable when a frame is due, or -1. */
int camera_open(void);

/* Returns 0 or an errno value. */
int camera_control(unsigned long request, void *argument);

/* The descriptor of the file in which the buffers lie, at the offsets that the camera reports. */
int camera_memory(void);
