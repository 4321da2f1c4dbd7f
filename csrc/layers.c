#include "layers.h"

/* The layers share their rays, so their errors go together. The total's variance tells how far. */
void lm_layers_mix(const lm_term *total, const lm_term *layers, const vec3 *colors, int count,
                   int32_t begin, int32_t end, lm_term *mixed) {
    for (size_t i = begin; i < (size_t)end; i++) {
        vec3 light = splat(0);
        float apart = 0, together = 0, mixed_apart = 0, mixed_together = 0;
        for (int k = 0; k < count; k++) {
            lm_term layer = layers[i * count + k];
            float error = sqrtf(layer.variance), weight = mean(colors[k]);
            light = add(light, mul(layer.light, colors[k]));
            apart += layer.variance;
            together += error;
            mixed_apart += square(error * weight);
            mixed_together += error * weight;
        }
        float correlation =
            clampf((total[i].variance - apart) / maxf(square(together) - apart, 1e-37f), 0, 1);
        mixed[i] = (lm_term){
            light, mixed_apart + correlation * maxf(square(mixed_together) - mixed_apart, 0)};
    }
}
