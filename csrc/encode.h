/* encode.h: image files in memory. Pixels are linear RGB, first row on top. */
#pragma once
#include "common.h"

typedef enum {
    LM_HDR,        /* Radiance RGBE */
    LM_PNG_LINEAR, /* 8 bits from 0 to 1, dithered */
    LM_PNG_SRGB,
    LM_JPEG_SRGB
} lm_format;

typedef struct {
    uint8_t *data; /* the caller frees it, whatever the status */
    size_t size, capacity;
    bool failed;
} lm_file;

/* Call once, before any other thread encodes. */
void lm_encode_setup(void);

/* Encodes `gain` x the pixels into a zeroed file. Values below zero, and NaN, become 0. */
lm_status lm_encode(const vec3 *pixels, int32_t width, int32_t height, float gain, lm_format format,
                    lm_file *file);
