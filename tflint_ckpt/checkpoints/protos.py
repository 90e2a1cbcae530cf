"""The parts of TensorFlow's protocol buffers that describe variables and signatures.

The descriptors are built at run time in a pool of their own, so they suit any protobuf release and
cannot clash with TensorFlow's in one process.
"""

from functools import cache
from typing import Any

from tflint_ckpt.checkpoints.tensors import DATA_TYPES
from tflint_ckpt.checkpoints.unreadable import corrupt

# A field is its type, name and number, and `*` marks a repeated one. Strings are declared as
# bytes, so that a name which is not UTF-8 spoils nothing else. A map is a list of its entries.
_SCHEMA = {
    "Dim": ("int64 size 1",),
    "TensorShape": ("*Dim dim 2", "bool unknown_rank 3"),
    "BundleHeader": ("int32 num_shards 1", "int32 endianness 2", "Versions version 3"),
    "Versions": ("int32 producer 1",),
    "Extent": ("int64 start 1", "*int64 length 2"),
    "TensorSlice": ("*Extent extent 1",),
    "BundleEntry": (
        "DataType dtype 1",
        "TensorShape shape 2",
        "int32 shard_id 3",
        "int64 offset 4",
        "int64 size 5",
        "fixed32 crc32c 6",
        "*TensorSlice slices 7",
    ),
    "ObjectReference": ("int32 node_id 1", "bytes local_name 2"),
    "SerializedTensor": ("bytes name 1", "bytes full_name 2", "bytes checkpoint_key 3"),
    "SlotReference": (
        "int32 original_variable_node_id 1",
        "bytes slot_name 2",
        "int32 slot_variable_node_id 3",
    ),
    "Object": (
        "*ObjectReference children 1",
        "*SerializedTensor attributes 2",
        "*SlotReference slot_variables 3",
    ),
    "ObjectGraph": ("*Object nodes 1",),
    "UserObject": ("bytes metadata 3",),
    "ExportedObject": ("UserObject user_object 4",),
    "ExportedObjects": ("*ExportedObject nodes 1",),
    "SavedObject": ("int32 node_id 2", "bytes node_path 3", "bytes metadata 5"),
    "SavedMetadata": ("*SavedObject nodes 1",),
    "TensorInfo": ("bytes name 1", "DataType dtype 2", "TensorShape tensor_shape 3"),
    "TensorInfoEntry": ("bytes key 1", "TensorInfo value 2"),
    "SignatureDef": ("*TensorInfoEntry inputs 1", "*TensorInfoEntry outputs 2"),
    "SignatureEntry": ("bytes key 1", "SignatureDef value 2"),
    "ServedGraph": ("*SignatureEntry signature_def 5", "bytes object_graph_def 7"),
    "SavedModel": ("*ServedGraph meta_graphs 2",),
    # The same file, as far as it leads from a lookup table to the constants that fill it.
    "Constant": ("bytes operation 1",),
    "Function": ("*bytes concrete_functions 1",),
    "TableObject": (
        "*ObjectReference children 1",
        "Function function 6",
        "Constant constant 9",
    ),
    "Trace": ("*int32 bound_inputs 2",),
    "TraceEntry": ("bytes key 1", "Trace value 2"),
    "TableObjects": ("*TableObject nodes 1", "*TraceEntry concrete_functions 2"),
    "Vector": (
        "DataType dtype 1",
        "TensorShape tensor_shape 2",
        "bytes tensor_content 4",
        "*bytes string_val 8",
        "*int64 int64_val 10",
    ),
    "VectorAttr": ("Vector tensor 8",),
    "VectorEntry": ("bytes key 1", "VectorAttr value 2"),
    "ConstantNode": ("bytes name 1", "*VectorEntry attr 5"),
    "ConstantGraph": ("*ConstantNode node 1",),
    "TableGraph": ("ConstantGraph graph_def 2", "TableObjects object_graph_def 7"),
    "TableModel": ("*TableGraph meta_graphs 2",),
    "SavedSliceMeta": (
        "bytes name 1",
        "TensorShape shape 2",
        "DataType type 3",
        "*TensorSlice slice 4",
    ),
    "StoredTensor": (
        "*int32 int_val 7",
        "*bytes string_val 8",
        "*int64 int64_val 10",
        "*bool bool_val 11",
        "*int32 half_val 13",
    ),
    "SavedTensorSliceMeta": ("*SavedSliceMeta tensor 1",),
    "SavedTensorSlices": ("SavedTensorSliceMeta meta 1",),
    "CheckpointState": ("bytes model_checkpoint_path 1", "*bytes all_model_checkpoint_paths 2"),
    "Tensor": ("*bytes string_val 8",),
    "AttrValue": ("DataType type 6", "TensorShape shape 7", "Tensor tensor 8"),
    "AttrEntry": ("bytes key 1", "AttrValue value 2"),
    "NodeDef": ("bytes name 1", "bytes op 2", "*bytes input 3", "*AttrEntry attr 5"),
    "GraphDef": ("*NodeDef node 1",),
    # The same graph with the numbers in its ops, which only a conversion reads.
    "OpConstant": ("*float float_val 5",),
    "OpSetting": ("float f 4", "OpConstant tensor 8"),
    "OpSettingEntry": ("bytes key 1", "OpSetting value 2"),
    "Op": ("bytes name 1", "bytes op 2", "*bytes input 3", "*OpSettingEntry attr 5"),
    "OpGraph": ("*Op node 1",),
    "OpMetaGraph": ("OpGraph graph_def 2",),
    "Values": ("*bytes value 1",),
    "CollectionDef": ("Values node_list 1", "Values bytes_list 2"),
    "CollectionEntry": ("bytes key 1", "CollectionDef value 2"),
    "MetaGraphDef": ("GraphDef graph_def 2", "*CollectionEntry collection_def 4"),
    "SaveSliceInfoDef": ("bytes full_name 1", "*int64 full_shape 2"),
    "VariableDef": ("bytes variable_name 1", "SaveSliceInfoDef save_slice_info_def 4"),
}


def parse(kind: str, data: bytes) -> Any:
    from google.protobuf.message import DecodeError

    message = _classes()[kind]()
    try:
        # protobuf 3 stops at a stray end-group tag, and only warns.
        if message.MergeFromString(data) != len(data):
            raise DecodeError
    except DecodeError as error:
        raise corrupt(f"a {kind} record does not decode") from error
    return message


def serialize(kind: str, **fields: object) -> bytes:
    """A field that is a message is given as a dictionary."""
    return bytes(_classes()[kind](**fields).SerializeToString())


def parse_text(kind: str, data: bytes) -> Any:
    from google.protobuf import text_format

    try:
        text = data.decode("utf-8-sig")
        return text_format.Parse(text, _classes()[kind](), allow_unknown_field=True)
    except (text_format.Error, ValueError, RecursionError) as error:
        raise corrupt(f"its text does not parse as a {kind}") from error


@cache
def _classes() -> dict[str, Any]:
    from google.protobuf import descriptor_pb2, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="checkpoints.proto", syntax="proto3")
    data_type = file.enum_type.add(name="DataType")
    for number, name in enumerate(DATA_TYPES):
        data_type.value.add(name=f"DT_{name}", number=number)
        data_type.value.add(name=f"DT_{name}_REF", number=number + 100)
    for kind, declarations in _SCHEMA.items():
        message = file.message_type.add(name=kind)
        for declaration in declarations:
            type_name, name, tag = declaration.removeprefix("*").split()
            field = message.field.add(name=name, number=int(tag))
            field.label = field.LABEL_REPEATED if declaration[0] == "*" else field.LABEL_OPTIONAL
            if type_name.islower():
                field.type = field.Type.Value(f"TYPE_{type_name.upper()}")
            else:
                field.type = field.TYPE_MESSAGE if type_name in _SCHEMA else field.TYPE_ENUM
                field.type_name = f".{type_name}"
    return dict(message_factory.GetMessages([file]))
