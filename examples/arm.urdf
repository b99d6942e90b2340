<?xml version="1.0"?>
<robot name="arm">
  <material name="shell"><color rgba="0.85 0.87 0.9 1"/></material>
  <material name="motor"><color rgba="0.95 0.45 0.15 1"/></material>
  <link name="base">
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.11" length="0.06"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <link name="turret">
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.07" length="0.14"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <link name="upper_arm">
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.07" length="0.17"/></geometry>
      <material name="motor"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.19"/>
      <geometry><cylinder radius="0.045" length="0.38"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <link name="forearm">
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.055" length="0.13"/></geometry>
      <material name="motor"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.16"/>
      <geometry><cylinder radius="0.035" length="0.32"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <link name="hand">
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.04" length="0.1"/></geometry>
      <material name="motor"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.02" length="0.12"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <link name="tool"/>
  <joint name="waist" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.06"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" effort="50" velocity="2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.15" rpy="0 -0.3 0"/>
    <axis xyz="0 1 0"/><limit lower="-1.8" upper="1.8" effort="50" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.38" rpy="0 1.2 0"/>
    <axis xyz="0 1 0"/><limit lower="-1.5" upper="1.5" effort="50" velocity="2"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/><origin xyz="0 0 0.32" rpy="0 0.6 0"/>
    <axis xyz="0 1 0"/><limit lower="-1.5" upper="1.5" effort="50" velocity="2"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="hand"/><child link="tool"/><origin xyz="0 0 0.12"/>
  </joint>
</robot>
