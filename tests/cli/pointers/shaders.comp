#version 460
// The shaders of the "pointer-" cases. One name is defined for each compilation.
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(binding = 0) buffer Result { uint result; };

uint blend(uint word, uvec2 numbers) { return word * 31u + numbers.x * 3u + numbers.y; }

#if defined(plain)
layout(binding = 1) readonly buffer Table { uvec2 numbers; };
void main() { result = blend(0u, numbers); }

#elif defined(carrier)
layout(binding = 1) buffer Table { uint before; uint to[4]; uint from[4]; };
void main() { for (uint i = 0; i < 4; i++) to[i] = from[i]; }

#else
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Word { uint word; };
struct Entry { Word address; uvec2 numbers; };

uint follow(Entry entry) { return blend(entry.address.word, entry.numbers); }

#if defined(pushed)
layout(push_constant) uniform Push { uvec2 address; uvec2 numbers; };
void main() { result = follow(Entry(Word(address), numbers)); }

#elif defined(masked)
layout(push_constant) uniform Push { uvec2 address; uvec2 numbers; };
void main() { result = follow(Entry(Word(~address), numbers)); }

#elif defined(packed)
layout(binding = 1, scalar) readonly buffer Table { uint before; uvec2 address; uvec2 numbers; };
void main() { result = follow(Entry(Word(uint64_t(address.y) << 32 | address.x), numbers)); }

#elif defined(raw)
layout(binding = 1) readonly buffer Table { uint words[]; };
void main() { result = blend(Word(uvec2(words[words[0]], words[words[0] + 1])).word, uvec2(0)); }

#elif defined(bounded)
layout(push_constant) uniform Push { Word first; uint64_t end; };
void main() {
    result = 0;
    for (Word at = first; uint64_t(at) < end; at += 1) result += at.word;
}

#elif defined(counted)
layout(push_constant) uniform Push { uvec2 first; uvec2 end; };
void main() {
    result = 0;
    for (uint i = 0; i < (end.x - first.x) / 4u; i++) result += Word(first)[i].word;
}

#elif defined(special)
layout(constant_id = 1) const uint HIGH = 0;
layout(constant_id = 4) const uint LOW = 0;
layout(constant_id = 5) const uint WIDTH = 0;
layout(constant_id = 6) const uint LAYERS = 0;
void main() { result = follow(Entry(Word(uvec2(LOW, HIGH)), uvec2(WIDTH, LAYERS))); }

#elif defined(linked)
layout(buffer_reference) buffer Node;
layout(buffer_reference) readonly buffer Node { Entry entry; Node next; };
layout(push_constant) uniform Push { Node head; };
void main() {
    result = 0;
    Node node = head;
    for (uint i = 0; i < 3; i++, node = node.next) result += follow(node.entry);
}

#elif defined(inlined)
layout(set = 1, binding = 0) uniform Block { Entry entry; };
void main() { result = follow(entry); }

#elif defined(fetched)
layout(set = 1, binding = 0) uniform usamplerBuffer texels;
void main() { result = blend(Word(uvec2(texelFetch(texels, 1).x, texelFetch(texels, 2).x)).word, uvec2(0)); }
#endif
#endif
