/* The functions that {source} gives to C. Written by eshc. */

#ifndef {guard}
#define {guard}
{preamble}
#ifdef __cplusplus
extern "C" {{
#endif

{declarations}
#ifdef __cplusplus
}}
#endif

#endif
