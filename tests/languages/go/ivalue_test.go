package program

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	torch "rushlight"
)

func TestIValues(t *testing.T) {
	value := torch.NewIValue(map[string]any{
		"tensors": []*torch.Tensor{matrix()},
		"tuple":   torch.Tuple{nil, true, 3, 0.5, 2i, "a\x00é", torch.NewDevice("cuda:1")},
		"dict":    map[int][]int{7: {1, 2}},
	})
	dict := value.ToGenericDict()
	items := dict["tuple"].ToTuple()
	same(t, []int64{value.LengthDict(), dict["tuple"].LengthTuple(), dict["tensors"].LengthList()}, []int64{3, 7, 1})
	same(t, dict["tensors"].ToTensorList()[0].Equal(matrix()), true)
	same(t,
		[]any{items[0].ToNone(), items[1].ToBool(), items[2].ToInt(), items[3].ToDouble(), items[4].ToComplexDouble(), items[5].ToString(), items[6].ToDevice().String()},
		[]any{"None", true, 3, 0.5, 2i, "a\x00é", "cuda:1"})
	list := dict["dict"].ToGenericDict()[7]
	same(t, []bool{list.IsIntList(), list.IsPtrType(), items[1].IsScalar()}, []bool{true, true, true})
	same(t, []bool{list.IsDoubleList(), list.IsTuple(), items[5].IsScalar()}, []bool{false, false, false})
	fails(t, torch.TypeError, "ToInt", func() { items[3].ToInt() })
	fails(t, torch.TypeError, "chan", func() { torch.NewIValue(make(chan int)) })
	cycle := []any{nil}
	cycle[0] = cycle
	fails(t, torch.ValueError, "nested", func() { torch.NewIValue(cycle) })
}

func TestEachValueAnswersOnlyItsOwnPredicates(t *testing.T) {
	type value = *torch.IValue
	predicates := []struct {
		name string
		test func(value) bool
	}{
		{"Nil", value.IsNil},
		{"Bool", value.IsBool},
		{"Int", value.IsInt},
		{"Double", value.IsDouble},
		{"ComplexDouble", value.IsComplexDouble},
		{"Scalar", value.IsScalar},
		{"String", value.IsString},
		{"Tensor", value.IsTensor},
		{"Device", value.IsDevice},
		{"Dtype", value.IsDtype},
		{"Generator", value.IsGenerator},
		{"Tuple", value.IsTuple},
		{"GenericDict", value.IsGenericDict},
		{"List", value.IsList},
		{"BoolList", value.IsBoolList},
		{"IntList", value.IsIntList},
		{"DoubleList", value.IsDoubleList},
		{"ComplexDoubleList", value.IsComplexDoubleList},
		{"TensorList", value.IsTensorList},
		{"PtrType", value.IsPtrType},
		{"Bytes", value.IsBytes},
		{"Capsule", value.IsCapsule},
		{"CustomClass", value.IsCustomClass},
		{"Enum", value.IsEnum},
		{"Future", value.IsFuture},
		{"Module", value.IsModule},
		{"Object", value.IsObject},
		{"PyObject", value.IsPyObject},
		{"Quantizer", value.IsQuantizer},
		{"RRef", value.IsRRef},
		{"Storage", value.IsStorage},
		{"Stream", value.IsStream},
	}
	for _, sample := range []struct {
		data any
		want string
	}{
		{nil, "Nil"},
		{true, "Bool Scalar"},
		{int32(1), "Int Scalar"},
		{float32(1), "Double Scalar"},
		{1i, "ComplexDouble Scalar PtrType"},
		{"", "String PtrType"},
		{matrix(), "Tensor PtrType"},
		{torch.NewDevice("cpu"), "Device"},
		{torch.Half, "Dtype"},
		{torch.NewGenerator(1), "Generator PtrType"},
		{torch.Tuple{1}, "Tuple PtrType"},
		{map[string]int{}, "GenericDict PtrType"},
		{[]any{1, 0.5}, "List PtrType"},
		{[]bool{true}, "List BoolList PtrType"},
		{[]int{}, "List IntList PtrType"},
		{[]float32{1}, "List DoubleList PtrType"},
		{[]complex64{1}, "List ComplexDoubleList PtrType"},
		{[]*torch.Tensor{}, "List TensorList PtrType"},
	} {
		var got []string
		for _, predicate := range predicates {
			if predicate.test(torch.NewIValue(sample.data)) {
				got = append(got, predicate.name)
			}
		}
		same(t, strings.Join(got, " "), sample.want)
	}
	same(t, torch.NewIValue([]any{matrix()}).ToList()[0].ToTensor().Equal(matrix()), true)
	fails(t, torch.TypeError, "nil", func() { value(nil).IsInt() })
	fails(t, torch.TypeError, "null", func() { new(torch.IValue).IsInt() })
}

func TestAStateDictGoesThroughEachFormat(t *testing.T) {
	path, state := filepath.Join(t.TempDir(), "state"), torch.NewIValue(map[string]any{"w": matrix()})
	for _, save := range []func(string) error{state.Save, state.SaveSafetensors} {
		same(t, save(path), nil)
		loaded, err := torch.LoadValue(path)
		same(t, err, nil)
		same(t, loaded.ToGenericDict()["w"].ToTensor().Equal(matrix()), true)
	}
	bytes, _ := state.Encode()
	decoded, _ := torch.DecodeValue(bytes)
	same(t, decoded.LengthDict(), int64(1))
	_, err := torch.Load(path)
	is(t, err, torch.TypeError, "expected a tensor, but found a dict; use LoadValue")
}

func TestCheckpointFailuresAreReturned(t *testing.T) {
	folder := t.TempDir()
	_, err := torch.Load(filepath.Join(folder, "absent"))
	same(t, errors.Is(err, fs.ErrNotExist), true)
	is(t, matrix().Save(filepath.Join(folder, "absent", "x")), torch.IOError, "absent")
	is(t, matrix().Save(filepath.Join(folder, "a\x00b")), torch.ValueError, "NUL")
	is(t, (*torch.Tensor)(nil).Save(filepath.Join(folder, "x")), torch.TypeError, "nil")
	entries, _ := os.ReadDir(folder)
	same(t, len(entries), 0)
	bytes, _ := matrix().Encode()
	for _, length := range []int{0, 3, len(bytes) / 2, len(bytes) - 1} {
		tensor, err := torch.Decode(bytes[:length])
		same(t, tensor == nil, true)
		is(t, err, torch.CheckpointError, "load: ")
	}
}
