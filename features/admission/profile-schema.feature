@admission @needs:reconciliation
Feature: Hardware profiles are checked on admission

  @HWP-11 @schema @id:profile-schema-1
  Scenario Outline: Scheduling is refused with <case>
    When I dry-run create the HardwareProfile "p" with spec {scheduling: <scheduling>}
    Then it is refused with code 422 saying "When schedulingType is '<type>'"

    Examples:
      | case                    | scheduling                                          | type  |
      | type Queue and no queue | {type: Queue}                                       | Queue |
      | type Queue and nodes    | {type: Queue, kueue: {localQueueName: q}, node: {}} | Queue |
      | type Node and no nodes  | {type: Node}                                        | Node  |
      | type Node and a queue   | {type: Node, node: {}, kueue: {localQueueName: q}}  | Node  |

  @HWP-11 @schema @id:profile-schema-2
  Scenario: Counts are not checked against one another
    When I dry-run create the HardwareProfile "p" with spec {identifiers: [{displayName: CPU, identifier: cpu, minCount: 8, defaultCount: 4, maxCount: 2}]}
    Then it is admitted

  @ADM-21 @id:profile-schema-3
  Scenario Outline: The dashboard's old <kind> is refused
    When I dry-run create the <kind>.dashboard.opendatahub.io "old" with spec {displayName: Old, enabled: true<more>}
    Then it is refused saying "dashboard.opendatahub.io/<kind> is not supported, please use infrastructure.opendatahub.io/HardwareProfile"

    Examples:
      | kind               | more                         |
      | HardwareProfile    |                              |
      | AcceleratorProfile | , identifier: nvidia.com/gpu |
