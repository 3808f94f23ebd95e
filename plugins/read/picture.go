package read

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // Registers the format.
	"image/jpeg"
	"image/png"
	"io"

	_ "golang.org/x/image/bmp" // Registers the format.
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // Registers the format.

	"example.com/bulkhead/sdk"
)

const (
	// maxPixels bounds the memory that decoding takes.
	maxPixels = 64_000_000
	// longestSide is about where vision models stop seeing more.
	longestSide = 1568
	// maxPicture stays under the smallest limit among servers, 5 MB in base64.
	maxPicture = 3 << 20
)

// showPicture fails with [image.ErrFormat] if the file is no picture.
func showPicture(call *sdk.Call, path string, content *io.SectionReader) (sdk.Result, error) {
	open := func() io.Reader { return io.NewSectionReader(content, 0, content.Size()) }
	size, kind, err := image.DecodeConfig(open())
	if kind == "" {
		return sdk.Result{}, image.ErrFormat
	}
	about := fmt.Sprintf("%s is a %dx%d %s image", path, size.Width, size.Height, kind)
	var picture image.Image
	switch {
	case err != nil:
	case !call.Budget.Vision:
		return sdk.Textf("[%s (%s), which this model cannot see.]", about, byteSize(content.Size())), nil
	case int64(size.Width)*int64(size.Height) > maxPixels:
		return sdk.Result{}, fmt.Errorf("%s, over the limit of %d megapixels; make a smaller copy", about, maxPixels/1_000_000)
	default:
		picture, _, err = image.Decode(open())
	}
	if err != nil {
		return sdk.Result{}, fmt.Errorf("%s is a damaged or unusual %s image (%w); save it again as PNG or JPEG", path, kind, err)
	}
	// Every server takes these two formats.
	if (kind == "png" || kind == "jpeg") && max(size.Width, size.Height) <= longestSide && content.Size() <= maxPicture {
		data, err := io.ReadAll(open())
		return sdk.Result{Text: "[" + about + ".]", Images: []sdk.Image{{MediaType: "image/" + kind, Data: data}}}, err
	}
	picture = shrink(picture)
	if shown := picture.Bounds().Size(); shown != image.Pt(size.Width, size.Height) {
		about += fmt.Sprintf(", shown at %dx%d", shown.X, shown.Y)
	}
	encoded, err := encode(picture, kind != "jpeg")
	return sdk.Result{Text: "[" + about + ".]", Images: []sdk.Image{encoded}}, err
}

// shrink puts a picture on white and scales it down, by no more than half at a time
// so that the quick scaler misses no pixel.
func shrink(picture image.Image) image.Image {
	for {
		size := picture.Bounds().Size()
		from := max(size.X, size.Y, 1)
		to := min(from, max(longestSide, from/2))
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X*to/from, 1), max(size.Y*to/from, 1)))
		draw.Draw(smaller, smaller.Bounds(), image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), picture, picture.Bounds(), draw.Over, nil)
		if picture = smaller; to <= longestSide {
			return picture
		}
	}
}

// encode keeps the text in screenshots and drawings sharp, where that fits.
func encode(picture image.Image, lossless bool) (sdk.Image, error) {
	var data bytes.Buffer
	if lossless {
		if err := png.Encode(&data, picture); err != nil || data.Len() <= maxPicture {
			return sdk.Image{MediaType: "image/png", Data: data.Bytes()}, err
		}
		data.Reset()
	}
	err := jpeg.Encode(&data, picture, &jpeg.Options{Quality: 85})
	return sdk.Image{MediaType: "image/jpeg", Data: data.Bytes()}, err
}
