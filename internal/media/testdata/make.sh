#!/bin/sh
# Regenerates the samples in this directory. Needs ffmpeg and ImageMagick.
set -eu
cd "$(dirname "$0")"

ff() { ffmpeg -loglevel error -y "$@"; }
tone() { ff -f lavfi -i sine=440:duration=0.1 -fflags +bitexact "$@"; }
clip() { ff -f lavfi -i testsrc=size=32x16:rate=10:duration=0.3 -fflags +bitexact "$@"; }

convert -size 16x16 xc:red xc:blue +append -strip plain.png
convert plain.png -interlace JPEG progressive.jpg
convert plain.png -colorspace CMYK cmyk.jpg
convert plain.png -colorspace Gray gray.jpg
convert plain.png plain.bmp
# An EXIF segment with orientation 6: turn clockwise to show.
{
	printf '\377\330\377\341\0\42Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0\0\0\0\0'
	convert plain.png jpg:- | tail -c +3
} >rotated.jpg
ff -i plain.png still.webp
clip animated.gif
clip -f apng animated.png
clip -c:v libwebp_anim animated.webp
ff -f lavfi -i 'testsrc=size=2400x16:rate=10:duration=0.2,format=rgba,colorchannelmixer=aa=0.5' \
	-c:v libwebp_anim -quality 10 wide-animated.webp

tone id3.mp3
tone -id3v2_version 0 -write_xing 0 bare.mp3
tone -id3v2_version 0 -write_xing 0 -ar 22050 mpeg2.mp3
tone -id3v2_version 0 -write_xing 0 -ar 8000 mpeg25.mp3
# The cover puts the first audio frame past the 4 KiB that decide a type.
convert -seed 1 -size 48x48 xc: +noise Random -depth 8 -strip cover.png
ff -i bare.mp3 -i cover.png -map 0 -map 1 -c copy cover.mp3
rm cover.png
tone -ar 8000 -c:a pcm_s24le 24bit.wav
tone -c:a libopus opus.ogg
tone -c:a libvorbis vorbis.ogg
tone -c:a aac audio.m4a
tone -c:a libopus audio.webm
tone -ar 8000 -metadata_header_padding 0 audio.flac
clip -pix_fmt yuv420p index-last.mp4
clip -pix_fmt yuv420p -movflags +faststart index-first.mp4
clip -pix_fmt yuv420p video.webm
