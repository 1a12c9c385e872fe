// The shader of the `buffered-*` fixtures: it gathers a word through each descriptor.
#version 460
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Result { uvec4 result; };
layout(binding = 1) readonly buffer Source { uint word; } sources[2];
layout(binding = 2) uniform Constants { uint constant; };
layout(binding = 3) uniform utextureBuffer texels;
layout(binding = 4) uniform utexture2D picture;
layout(binding = 5) uniform sampler nearest;

void main() {
    uint sampled = textureLod(usampler2D(picture, nearest), vec2(0.5), 0).x;
    result = uvec4(sources[0].word, sources[1].word, constant, texelFetch(texels, 0).x + (sampled << 16));
}
